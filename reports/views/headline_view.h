#pragma once

#include <string>

#include "reports/document/document.h"
#include "reports/model/report.h"

namespace reports {

/// Each device's headline figures, and each GPU beside the CPU.
void add_headlines(const Report& report, Document& document);

/// "2.5x", "140x".
std::string format_ratio(double ratio);

}  // namespace reports
