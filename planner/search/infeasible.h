#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// For wishes that no build meets: the nearest build, with an error that names what binds and the smallest change
/// that lifts it.
Plan nearest_plan(const Choices& choices, const Wishes& wishes, const Conditions& conditions, const Catalog& catalog);

}  // namespace planner
