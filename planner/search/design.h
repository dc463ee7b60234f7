#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// The best build for the requirements, with alternatives.
Plan design(const Requirements& requirements, const OperatingConditions& conditions, const Catalog& catalog);

/// The price of the cheapest feasible build, whatever the budget. Empty if there is none.
std::optional<double> lowest_price(const Requirements& requirements, const OperatingConditions& conditions,
                                   const Catalog& catalog);

/// Turns a search result into a plan, with the reason for each part.
Plan plan_of(const Candidate& candidate, const Requirements& requirements, const OperatingConditions& conditions,
             const Catalog& catalog);

}  // namespace planner
