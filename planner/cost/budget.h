#pragma once

#include <optional>
#include <string>

#include "planner/hardware/build.h"

namespace planner {

/// The price of the network between the nodes. Empty if it is unknown.
std::optional<double> network_price(const Workload& workload, const Currency& currency);

/// The price of all machines and their network, which is what the budget must cover.
double cluster_price(const OperatingConditions& conditions, double machine_price);
/// What the budget leaves for one machine. Infinite without a budget, and negative if the network alone exceeds it.
double machine_budget(const OperatingConditions& conditions);
bool is_within_budget(const OperatingConditions& conditions, double machine_price);
/// "--budget 15376": the lowest whole budget that pays for machines of this price.
std::string budget_flag(const OperatingConditions& conditions, double machine_price);

}  // namespace planner
