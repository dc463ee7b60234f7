#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// For requirements that no build meets. Returns the closest build, with an error that names the limiting constraint
/// and the smallest change that makes a build feasible.
Plan explain_infeasible(const SearchSpace& space, const Requirements& requirements,
                        const OperatingConditions& conditions, const Catalog& catalog);

}  // namespace planner
