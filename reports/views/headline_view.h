#pragma once

#include "reports/document/document.h"
#include "reports/model/report.h"

namespace reports {

/// Each device's headline figures, and each GPU beside the CPU.
void add_headlines(const Report& report, Document& document);

}  // namespace reports
