#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// Adds cards to the machine whose parts are the owned ones among `wishes.fixed`, at the lowest price.
/// An owned part is replaced only if the build fails or warns with it. A kind that is not among them stays unknown.
Plan upgrade(const Wishes& wishes, const Conditions& conditions, const Catalog& catalog);

}  // namespace planner
