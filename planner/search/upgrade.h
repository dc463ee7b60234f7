#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// Finds the cheapest way to add cards to the machine made of the owned parts in `requirements.fixed`. An owned part is
/// replaced only if it causes an error or a warning. A kind of part that is not listed there stays unknown.
Plan upgrade(const Requirements& requirements, const OperatingConditions& conditions, const Catalog& catalog);

}  // namespace planner
