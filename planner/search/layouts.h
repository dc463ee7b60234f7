#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// What the machines need to reach each other, in the plan's currency.
std::optional<double> network_price(const Work& work, const Currency& currency);

/// The plan's cards, over all its machines, in every number of like machines that holds them: the best build of each
/// size.
std::vector<ClusterLayout> layouts_of(const Plan& plan, Wishes wishes, const Catalog& catalog);

}  // namespace planner
