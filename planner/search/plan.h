#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/cost/verdict.h"
#include "planner/hardware/build.h"
#include "planner/hardware/build_advice.h"
#include "planner/hardware/cooling.h"
#include "planner/hardware/power.h"
#include "planner/hardware/rules.h"
#include "planner/workload/estimate.h"

namespace planner {

struct RuleAnswer {
  std::string rule;
  Answer answer = Answer::pass;
};

struct Alternative {
  std::string kind;
  std::string reason;
  Build build;
  std::optional<double> total_price;
  std::optional<double> throughput;
  /// Its work for the total cost, as a multiple of the plan's.
  double relative_value = 1;
};

/// One way to spread a number of cards over like machines.
struct ClusterLayout {
  int nodes = 1;
  int gpus_per_node = 1;
  std::string gpu;
  /// For all machines. The price includes the network's, where that is known.
  std::optional<double> total_price;
  std::optional<double> network_price;
  std::optional<double> throughput;
  double wall_w = 0;
  /// The first error of one machine; empty if it is feasible.
  std::string problem;
};

/// The work on one machine's cards, without the rest of a build.
struct Trial {
  /// The report's, if there is one.
  std::string label;
  std::string file;
  bool simulated = false;
  Part card;
  Estimate estimate;
  RamAdvice ram;
  std::vector<reports::Finding> findings;
  std::vector<std::string> assumptions;
  /// With its network.
  Work work;
  bool shows_scaling = false;
};

/// A build, and all that follows from it.
struct Plan {
  std::string title;
  Conditions conditions;
  Build build;
  std::optional<double> total_price;
  std::vector<reports::Finding> findings;
  std::vector<RuleAnswer> rules;
  std::vector<std::string> assumptions;

  Power power;
  double circuit_limit_w = 0;
  /// The limit that the build sets, or if it overloads its circuit, the one that would cure that.
  std::optional<double> gpu_power_cap_w;
  RamAdvice ram;
  int cores_needed = 0;
  std::optional<int> lanes_per_gpu;
  std::vector<std::string> slot_diagram;
  Cooling cooling;
  std::vector<CoolingOption> cooling_options;
  Estimate estimate;
  Cost cost;

  std::vector<Alternative> alternatives;
  /// For an upgrade: what must change besides the cards.
  std::optional<std::vector<std::string>> changes;
  /// Under --nodes: the plan's own layout, and the others of as many cards.
  std::vector<ClusterLayout> layouts;
  bool shows_scaling = false;
  bool simulated = false;

  bool is_feasible() const { return !reports::has_severity(findings, reports::Severity::error); }
};

}  // namespace planner
