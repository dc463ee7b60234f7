#pragma once

#include <functional>
#include <vector>

#include "planner/search/changes.h"
#include "reports/support/finding.h"

namespace planner {

/// Which changes to suggest.
struct AdviceScope {
  /// Given a change, adds to its flags what else the whole plan needs. It returns false if nothing makes that feasible.
  std::function<bool(Suggestion&)> complete;
  bool with_speedups = true;
};

/// Adds to the estimate the largest sizes that fit in VRAM, and the changes worth making. Returns findings about this
/// workload on these cards, including an error if it does not fit.
std::vector<reports::Finding> advise(const Workload& workload, const std::vector<Part>& cards, const Catalog& catalog,
                                     const AdviceScope& scope, Estimate& estimate);

/// Adds a warning if the context is longer than the model supports.
void check_context_length(const Workload& workload, std::vector<reports::Finding>& findings);

}  // namespace planner
