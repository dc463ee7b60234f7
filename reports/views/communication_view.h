#pragma once

#include "reports/document/document.h"
#include "reports/model/report.h"

namespace reports {

/// Copies between cards, collectives, and a cluster's links, step and balance, as far as the report has them.
void add_communication(const Report& report, Document& document);

}  // namespace reports
