#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// Every way to spread the plan's total number of cards over identical nodes, each with the best build for one node.
std::vector<ClusterLayout> cluster_layouts(const Plan& plan, Requirements requirements, const Catalog& catalog);

}  // namespace planner
