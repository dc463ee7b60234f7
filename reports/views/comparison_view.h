#pragma once

#include "reports/compare/comparison.h"
#include "reports/document/output.h"

namespace reports {

/// Fills only the part of the document that the format shows, because the document of a fleet is large.
Document comparison_view(const Comparison& comparison, Format format);

}  // namespace reports
