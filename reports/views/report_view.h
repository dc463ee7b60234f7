#pragma once

#include "reports/diagnosis/acceptance.h"
#include "reports/document/document.h"
#include "reports/model/report.h"

namespace reports {

/// The machine, its headline figures and its findings, ending with the verdict.
Document summary_view(const Report& report);

/// The full report: the verdict first, and every result at the end.
Document report_view(const Report& report);

/// The verdict, its findings, and the measurements that were checked.
Document check_view(const Report& report, const AcceptanceResult& acceptance);

}  // namespace reports
