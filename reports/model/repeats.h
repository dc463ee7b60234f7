#pragma once

#include <vector>

#include "reports/model/report.h"

namespace reports {

/// Makes one result of each case that ran several times, with each run's value as a sample, and `runs` in its details.
/// A failure in any run stands for the case.
std::vector<Result> merge_repeats(const std::vector<Result>& results);

}  // namespace reports
