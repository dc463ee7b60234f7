#pragma once

#include "reports/document/document.h"
#include "reports/model/report.h"

namespace reports {

/// Copies between GPUs, collectives, and a cluster's network, data-parallel step and load balance, if measured.
void add_communication(const Report& report, Document& document);

}  // namespace reports
