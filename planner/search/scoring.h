#pragma once

#include "planner/hardware/typical_power.h"
#include "planner/search/goal.h"
#include "planner/search/space.h"

namespace planner {

/// How well a build serves a goal, and bounds on that for a build whose later parts are not chosen yet.
class Scoring {
 public:
  Scoring(const SearchSpace& space, const OperatingConditions& conditions, const Goal& goal);

  bool depends_on_speed() const;
  /// What the goal counts as speed: the throughput, or the attainment. It is negative if the machine misses a target,
  /// and never falls when the machine gets faster. Without `complete_build` it may be an upper bound.
  double speed_of(const MachineModel& machine, const MemoryFit& fit, const Hardware* complete_build = nullptr) const;
  bool is_fast_enough(double speed) const { return speed >= goal_.min_throughput.value_or(0); }
  bool is_affordable(double price) const { return price <= max_price_ + 1e-6; }

  double value_of(double throughput, double price, double running_cost) const;
  /// Higher is better.
  double score_of(double speed, double price, double running_cost) const;
  bool improves_on(double score, double best_score) const;

  /// The cost of ownership of a complete build, without what follows from its price.
  double running_cost(const Hardware& hardware, const Activity& activity) const;
  /// A lower bound on that, for every build that has these parts.
  double min_running_cost(Hardware hardware, const Activity& activity) const;
  /// Later parts add load, and can so force a power cap on the cards. It cannot be below this.
  double lowest_cap(const Hardware& hardware) const;
  /// A lower bound on the full load of those builds.
  double min_load(Hardware hardware) const;
  /// Of any PSU in the space.
  double best_efficiency() const { return best_efficiency_; }

 private:
  /// Without the cards that are to be bought later.
  double attainment_today(const MachineModel& machine, const Hardware* complete_build) const;
  const OperatingConditions& conditions_;
  const Goal& goal_;
  int later_gpus_;
  /// The total cost of ownership per unit of purchase price, with tax, upkeep and resale.
  double price_factor_;
  double max_price_;
  double best_efficiency_ = 0;
  double worst_efficiency_ = 0;
  /// The most that any CPU of the space draws, and all its other parts but the cards.
  double most_cpu_w_ = 0;
  double most_rest_w_ = 0;
};

}  // namespace planner
