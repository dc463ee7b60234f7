#pragma once

#include <array>
#include <optional>
#include <vector>

#include "planner/search/goal.h"
#include "planner/search/space.h"

namespace planner {

/// The order in which kinds are chosen. Those that prune the most come first.
inline constexpr std::array kSearchOrder{Kind::gpu, Kind::storage, Kind::computer_case, Kind::motherboard,
                                         Kind::cpu, Kind::ram,     Kind::cooler,        Kind::psu};

struct Candidate {
  /// Points into the space.
  Hardware hardware;
  /// The worst answer of any rule. A build with a better answer wins whatever its score.
  RuleStatus status = RuleStatus::pass;
  double price = 0;
  double throughput = 0;
  /// Throughput per total cost of ownership.
  double value = 0;
  /// What the goal seeks. Higher is better.
  double score = 0;
};

/// The best feasible build in the space that meets the workload's targets. For value and price the result is exact:
/// only builds that cannot win are pruned. For speed it is the best value within about 1% of the fastest, because the
/// last percent can cost any price.
std::optional<Candidate> search(const SearchSpace& space, const OperatingConditions& conditions, const Goal& goal);

/// For targets that no build meets: the cheapest build within about 1% of the one that comes nearest.
std::optional<Candidate> search_nearest(const SearchSpace& space, const OperatingConditions& conditions);

}  // namespace planner
