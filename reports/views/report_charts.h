#pragma once

#include "reports/diagnosis/diagnosis.h"
#include "reports/document/document.h"
#include "reports/support/json_fwd.h"

// Each adds nothing if the report lacks its figures.
namespace reports {

/// Measured against expected.
void add_rate_checks(const Report& report, Document& document);
Json rate_checks_json(const Report& report);

/// What the soak and the memory test found.
void add_endurance(const Report& report, Document& document);

/// For the page alone: the soak's timeline, the roofline, copies by size, and the topology.
void add_charts(const Report& report, Document& document);

inline Tone tone_of(Verdict verdict) {
  return verdict == Verdict::pass ? Tone::good : verdict == Verdict::fail ? Tone::bad : Tone::doubtful;
}

}  // namespace reports
