#pragma once

#include <string>

#include "reports/model/report.h"

namespace reports {

/// The report in Google Benchmark's JSON format. Its tools expect that lower is better, so a rate becomes the time for
/// one unit of work.
std::string google_benchmark_json(const Report& report);

}  // namespace reports
