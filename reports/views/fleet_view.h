#pragma once

#include "reports/compare/comparison.h"
#include "reports/document/document.h"

namespace reports {

/// For each combination of GPUs, how many machines have it and what their verdicts are.
Table hardware_group_table(const Comparison& comparison);

/// How much the devices of each model differ: a table for a fleet, and a plot in HTML.
void add_spreads(const Comparison& comparison, Document& document);

}  // namespace reports
