#pragma once

#include <optional>

#include "planner/cost/cost.h"
#include "planner/cost/rental.h"

namespace planner {

/// What a million tokens cost, over the machine's life and at its utilization. Each is empty if it is unknown.
struct TokenCosts {
  std::optional<double> owned;
  /// The part of `owned` that is electricity while the machine is busy.
  std::optional<double> electricity;
  std::optional<double> rented;
  std::optional<double> api;
};

/// A training job in the cloud.
struct RentedJob {
  Rental rental;
  double cost = 0;
};

/// What one training job costs, on all machines together.
struct JobCost {
  double seconds = 0;
  double electricity = 0;
  /// The job's share of the total cost of ownership, by its share of the busy hours.
  std::optional<double> owned;
  /// The price of the machines and the electricity, as if they were bought for this job alone. Empty if
  /// buying is not compared with renting.
  std::optional<double> bought;
  bool is_in_time = true;
  /// With the kind of offer that buying is compared with, and with the cheapest of any kind. Both are in time.
  std::optional<RentedJob> rented;
  std::optional<RentedJob> cheapest_rented;

  /// For this job alone. Empty if neither way is known to finish in time, or the price of buying is unknown.
  std::optional<bool> is_cheaper_to_buy() const;
};

struct CostComparison;

/// For a language model, and a machine of this throughput.
TokenCosts token_costs(const CostComparison& cost, double throughput, const RentalSettings& rental_settings);
/// Empty if the workload has no job.
std::optional<JobCost> job_cost(const CostComparison& cost, double throughput, const OperatingConditions& conditions);

}  // namespace planner
