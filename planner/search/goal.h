#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/hardware/rules.h"

namespace planner {

/// What a search seeks. `value` is throughput per total cost of ownership. `attainment` is the speed as a share of the
/// workload's targets, and has no name because no flag asks for it.
enum class Objective { value, speed, price, attainment };
inline std::vector<std::string> names_of(Objective /*tag*/) { return {"value", "speed", "price"}; }

struct Goal {
  Objective objective = Objective::value;
  /// When builds are ranked, rule answers no worse than this count as a pass.
  RuleStatus tolerated = RuleStatus::pass;
  /// For one machine. The budget holds too.
  std::optional<double> max_price;
  std::optional<double> min_throughput;
  /// The share of the workload's targets that a build must reach.
  double min_attainment = 1;
};

/// The cheapest build that is feasible, whatever the rules warn of.
inline constexpr Goal kCheapestFeasible{.objective = Objective::price, .tolerated = RuleStatus::warn};

/// The goal of a design. Who asks for the lowest price accepts what the rules cannot verify, such as risers.
inline Goal goal_for(Objective objective) {
  return {objective, objective == Objective::price ? RuleStatus::unknown : RuleStatus::pass};
}

}  // namespace planner
