#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/catalog.h"
#include "planner/cost/cost.h"
#include "planner/hardware/build.h"

namespace planner {

/// One way to run the workload without buying the machine.
struct Rental {
  /// "Large cloud", "Marketplace, spot", "Per-token API".
  std::string kind;
  /// Empty for an API and for the user's own quote.
  std::optional<CloudOffer> offer;
  int gpus = 0;
  double per_gpu_hour = 0;
  /// For all its GPUs together, in the workload's unit.
  double throughput = 0;
  /// The rented hours that replace one hour on the planned machine, including restarts and lost progress.
  double hours = 0;
  /// How many sessions one job takes, if the provider limits their length.
  int sessions = 1;
  Rent rent;
  /// How long the training job of --tokens takes there. Empty without an offer.
  std::optional<double> job_s;
  /// Why it cannot run the workload. Empty if it can.
  std::string ruled_out;

  double gpu_hours() const { return gpus * hours; }
};

/// The best rental of each kind, given the planned machine's `throughput`. The cheapest come first, and those that are
/// ruled out come last.
std::vector<Rental> rentals_for(double throughput, const OperatingConditions& conditions, const Catalog& catalog);

/// The rental that buying is compared with. Null if none of the requested kind can run the workload.
const Rental* chosen_rental(const std::vector<Rental>& rentals, const RentalSettings& rental_settings);

/// The daily cost of storage and egress. `per_egress_gb` applies unless the user gave a price.
double fixed_cost_per_day(const RentalSettings& rental_settings, double per_egress_gb);

}  // namespace planner
