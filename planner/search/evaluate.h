#pragma once

#include "planner/catalog/catalog.h"
#include "planner/search/advise.h"
#include "planner/search/plan.h"

namespace planner {

/// Checks the build against every rule, and estimates its power, throughput and cost. It reads no file and no clock.
Plan evaluate(const Build& build, const OperatingConditions& conditions, const Catalog& catalog);

/// Adds the changes that would make the workload fit in VRAM or run faster.
void add_advice(const Catalog& catalog, const AdviceScope& scope, Plan& plan);

/// The cost of ownership, from the purchase price, the power draw at the wall, and the PSU's efficiency at idle.
Ownership ownership_of(const Hardware& hardware, const OperatingConditions& conditions, double price, double wall_w,
                       double idle_efficiency);

}  // namespace planner
