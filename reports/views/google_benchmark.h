#pragma once

#include <string>

#include "reports/model/report.h"

namespace reports {

/// The report in Google Benchmark's JSON. A time is that of one unit of work, so that lower is better, as its tools
/// expect.
std::string google_benchmark_json(const Report& report);

}  // namespace reports
