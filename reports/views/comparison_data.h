#pragma once

#include <string>

#include "reports/compare/comparison.h"
#include "reports/document/document.h"

// A comparison as JSON and as CSV records.
namespace reports {

std::string comparison_json(const Comparison& comparison);
Records entry_records(const Comparison& comparison);

}  // namespace reports
