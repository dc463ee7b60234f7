#pragma once

#include "reports/document/document.h"
#include "reports/model/report.h"

namespace reports {

/// The results of the memory test and of the soak, if the report has them.
void add_stress_tests(const Report& report, Document& document);

}  // namespace reports
