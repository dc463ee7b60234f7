#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// The best build for the wishes, with its alternatives.
Plan design(const Wishes& wishes, const Conditions& conditions, const Catalog& catalog);

/// A search result as a plan, with the reason for each part.
Plan plan_of(const Candidate& candidate, const Wishes& wishes, const Conditions& conditions, const Catalog& catalog);

}  // namespace planner
