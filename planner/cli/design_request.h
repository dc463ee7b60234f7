#pragma once

#include <optional>
#include <vector>

#include "planner/cli/advice_trials.h"
#include "planner/cli/plan_flags.h"
#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// What the flags ask of a design.
struct DesignRequest {
  PlanInputs inputs;
  /// Set for a computer with unified memory, which leaves nothing to search for.
  std::optional<Part> whole_machine;
  Requirements requirements;
  std::vector<reports::Finding> findings;
};

/// A report's power limits are applied to the catalog's cards. Throws InputError.
DesignRequest read_request(const reports::Arguments& arguments, const std::vector<Part>& ready_made, Catalog& catalog);

Plan plan_for(const DesignRequest& request, const reports::Arguments& arguments, const std::vector<Part>& ready_made,
              const Catalog& catalog);

/// Tries a change by designing anew with its flags. A change of card is tried with the plan's number of them, which its
/// figures are for.
std::function<bool(Suggestion&)> complete_by_design(const reports::Arguments& arguments, const Plan& plan,
                                                    const std::vector<Part>& ready_made, Catalog& catalog);

}  // namespace planner
