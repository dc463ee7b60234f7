#include "planner/cost/unit_costs.h"

#include <cmath>

#include "planner/cost/budget.h"
#include "planner/cost/comparison.h"
#include "planner/workload/targets.h"

namespace planner {
namespace {

/// Discounted as the costs are, so that a cost divided by it is a levelised price.
double busy_hours(const Ownership& ownership) {
  return 24 * ownership.utilization * ownership.present_value_of_days(ownership.days());
}

double electricity_per_hour(const Ownership& ownership) { return ownership.watts / 1000 * ownership.per_kwh; }

/// A rental's hourly price is for an hour of the planned machine's work.
RentedJob rented_job(const Rental& rental, double own_seconds, int machines) {
  const double days = rental.job_s.value_or(own_seconds) / 86400;
  return {rental, rental.rent.per_hour * own_seconds / 3600 * machines + rental.rent.fixed_per_day * days};
}

void add_rented_jobs(const CostComparison& cost, int machines, JobCost& job) {
  // The user's own quote is for a machine as fast as the planned one.
  const auto is_usable = [&job](const Rental& rental) {
    return rental.ruled_out.empty() && (rental.job_s || job.is_in_time);
  };
  if (cost.chosen && is_usable(*cost.chosen)) job.rented = rented_job(*cost.chosen, job.seconds, machines);
  for (const Rental& rental : cost.rentals) {
    // Nobody restarts a notebook for weeks, unless they asked for it.
    const bool is_chosen = cost.chosen && cost.chosen->kind == rental.kind;
    if (!is_usable(rental) || (rental.sessions > 1 && !is_chosen)) continue;
    RentedJob rented = rented_job(rental, job.seconds, machines);
    if (!job.cheapest_rented || rented.cost < job.cheapest_rented->cost) job.cheapest_rented = std::move(rented);
  }
}

}  // namespace

std::optional<bool> JobCost::is_cheaper_to_buy() const {
  if (!is_in_time && cheapest_rented) return false;
  if (!is_in_time || !bought) return std::nullopt;
  return !cheapest_rented || *bought < cheapest_rented->cost;
}

TokenCosts token_costs(const CostComparison& cost, double throughput, const RentalSettings& rental_settings) {
  const Ownership& ownership = cost.ownership;
  const double millions_per_hour = throughput * 3600 / 1e6;
  const double millions = millions_per_hour * busy_hours(ownership);
  TokenCosts costs{.electricity = electricity_per_hour(ownership) / millions_per_hour,
                   .api = rental_settings.api_per_million};
  if (millions <= 0) return costs;
  if (cost.price_known) costs.owned = ownership.total() / millions;
  if (cost.rent && rental_settings.baseline != RentalBaseline::api)
    costs.rented = break_even(ownership, *cost.rent).rent_total / millions;
  return costs;
}

std::optional<JobCost> job_cost(const CostComparison& cost, double throughput, const OperatingConditions& conditions) {
  const Workload& workload = conditions.workload;
  const auto seconds = job_seconds(workload, throughput);
  if (!seconds) return std::nullopt;
  Ownership cluster = cost.ownership;
  cluster.price = cluster_price(conditions, cluster.price);
  cluster.watts *= workload.nodes;
  cluster.idle_watts *= workload.nodes;
  cluster.overheads.build_cost *= workload.nodes;
  const double hours = *seconds / 3600;
  JobCost job{.seconds = *seconds,
              .electricity = electricity_per_hour(cluster) * hours,
              .is_in_time = *seconds <= workload.targets.deadline_s.value_or(INFINITY)};
  if (cost.price_known && !cost.rentals.empty()) job.bought = cluster.upfront() + job.electricity;
  if (cost.price_known && cluster.utilization > 0) job.owned = cluster.total() * hours / busy_hours(cluster);
  add_rented_jobs(cost, workload.nodes, job);
  return job;
}

}  // namespace planner
