#pragma once

#include "reports/document/document.h"
#include "reports/model/report.h"
#include "reports/support/json_fwd.h"

namespace reports {

/// Bars that show the measured rates of each GPU against the normal ones.
void add_rate_checks(const Report& report, Document& document);

/// The same figures, for `gpubench check --format json`.
Json rate_checks_json(const Report& report);

}  // namespace reports
