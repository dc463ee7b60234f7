#pragma once

#include "reports/document/document.h"
#include "reports/model/report.h"

namespace reports {

/// The training steps and the input pipeline, if the report has them.
void add_training(const Report& report, Document& document);

}  // namespace reports
