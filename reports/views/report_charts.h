#pragma once

#include "reports/document/document.h"
#include "reports/model/report.h"

namespace reports {

/// The roofline, and rates against transfer size, if the report has the data. Only HTML shows them.
void add_charts(const Report& report, Document& document);

}  // namespace reports
