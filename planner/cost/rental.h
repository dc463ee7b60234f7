#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/catalog.h"
#include "planner/cost/cost.h"
#include "planner/hardware/build.h"

namespace planner {

/// One way to get the machine's work done elsewhere.
struct Rental {
  /// "Large cloud", "Marketplace, spot", "Per-token API".
  std::string kind;
  /// Nothing for an API and for the user's own price.
  std::optional<CloudOffer> offer;
  int gpus = 0;
  double per_gpu_hour = 0;
  /// Of all its GPUs, in the work's unit.
  double throughput = 0;
  /// Its hours for one hour of the machine's work, with restarts and lost work.
  double hours = 0;
  /// The parts that a limit on a run's length cuts one job into.
  int pieces = 1;
  Rent rent;
  /// Why it cannot do the work. Empty if it can.
  std::string ruled_out;

  double gpu_hours() const { return gpus * hours; }
};

/// The cheapest of each kind for work that the machine does at `throughput`, or else why the kind is ruled out.
/// The cheapest come first.
std::vector<Rental> rentals_for(double throughput, const Conditions& conditions, const Catalog& catalog);

/// The one that the verdict is held against. Null if none of the wanted kind can do the work.
const Rental* chosen_rental(const std::vector<Rental>& rentals, const Renting& renting);

/// Storage and egress for a day.
double standing_cost(const Renting& renting, double per_egress_gb);

}  // namespace planner
