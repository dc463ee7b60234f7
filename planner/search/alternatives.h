#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"
#include "planner/search/search.h"

namespace planner {

/// Repeats the search with other goals, and adds the builds that it finds to the plan, which was made from `best`.
void add_alternatives(const Candidate& best, const SearchSpace& space, const Requirements& requirements,
                      const Catalog& catalog, Plan& plan);

/// The other plan as an alternative, with no reason yet.
Alternative as_alternative(std::string kind, const Plan& other);

}  // namespace planner
