#pragma once

#include "reports/diagnosis/acceptance.h"
#include "reports/document/document.h"
#include "reports/model/report.h"

namespace reports {

/// The machine, its headline figures and its findings, ending with the verdict.
Document summary_view(const Report& report);

/// The verdict first, and in the end every result.
Document report_view(const Report& report);

/// The verdict, its findings, and the figures that were judged.
Document check_view(const Report& report, const Delivery& delivery);

}  // namespace reports
