#pragma once

#include "planner/catalog/catalog.h"
#include "planner/search/plan.h"

namespace planner {

/// Judges the build as given. It reads no file and no clock.
Plan evaluate(const Build& build, const Conditions& conditions, const Catalog& catalog);

/// Adds what would make the work fit or run faster.
void add_advice(const Catalog& catalog, Plan& plan);

/// What running the rig costs, given what it costs to buy, what it draws at the wall, and its PSU's efficiency at idle.
Ownership ownership_of(const Rig& rig, const Conditions& conditions, double price, double wall_w,
                       double idle_efficiency);

}  // namespace planner
