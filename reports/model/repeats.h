#pragma once

#include <vector>

#include "reports/model/report.h"

namespace reports {

/// Merges the runs of each case into one result. Each run's value becomes a sample, and `details` gets their count as
/// `runs`. If any run failed, the result is that failure.
std::vector<Result> merge_repeats(const std::vector<Result>& results);

}  // namespace reports
