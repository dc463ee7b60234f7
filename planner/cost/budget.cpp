#include "planner/cost/budget.h"

#include <fmt/format.h>

#include <cmath>

namespace planner {
namespace {

/// Prices are whole cents, and their sum must not cross the budget through a rounding error.
constexpr double kRoundingError = 1e-6;

}  // namespace

std::optional<double> network_price(const Workload& workload, const Currency& currency) {
  const auto dollars = workload.fabric().price_usd(workload.nodes);
  if (!dollars) return std::nullopt;
  return convert(*dollars, us_dollar(), currency);
}

double cluster_price(const OperatingConditions& conditions, double machine_price) {
  const Workload& workload = conditions.workload;
  if (workload.nodes == 1) return machine_price;
  return machine_price * workload.nodes + network_price(workload, *conditions.currency).value_or(0);
}

double machine_budget(const OperatingConditions& conditions) {
  if (!conditions.budget) return INFINITY;
  return (*conditions.budget - cluster_price(conditions, 0)) / conditions.workload.nodes;
}

bool is_within_budget(const OperatingConditions& conditions, double machine_price) {
  return machine_price <= machine_budget(conditions) + kRoundingError;
}

std::string budget_flag(const OperatingConditions& conditions, double machine_price) {
  return fmt::format("--budget {:.0f}", std::ceil(cluster_price(conditions, machine_price) - kRoundingError));
}

}  // namespace planner
