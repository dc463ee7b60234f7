#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "planner/catalog/local_prices.h"
#include "planner/cost/comparison.h"
#include "planner/hardware/build.h"
#include "planner/hardware/build_advice.h"
#include "planner/hardware/cooling.h"
#include "planner/hardware/power.h"
#include "planner/hardware/rules.h"
#include "planner/search/common_jobs.h"
#include "planner/search/given_machine.h"
#include "planner/search/goal.h"
#include "planner/search/recipe.h"
#include "planner/workload/estimate.h"

namespace planner {

struct RuleAnswer {
  std::string rule;
  RuleStatus status = RuleStatus::pass;
  /// The facts that it lacked. Empty if it failed, since no further fact changes that.
  std::vector<std::string> needed_facts;
};

struct Alternative {
  std::string kind;
  std::string reason;
  /// In a few words, what it gives up. It is never empty for one that is both cheaper and faster than the plan.
  std::string drawbacks;
  Build build;
  std::optional<double> total_price;
  std::optional<double> throughput;
  /// Its throughput per total cost, as a multiple of the plan's.
  double relative_value = 1;
  /// Such as "2 x RTX 3090".
  std::string name;
  /// Set for a ready-made machine or an offloading build, which other flags show in full.
  std::optional<Recipe> recipe;
};

/// One way to spread a number of cards over identical nodes.
struct ClusterLayout {
  int nodes = 1;
  int gpus_per_node = 1;
  std::string gpu;
  /// For all nodes. The price includes the network's, where that is known.
  std::optional<double> total_price;
  std::optional<double> network_price;
  std::optional<double> throughput;
  double wall_w = 0;
  /// The code of the first error in a node; empty if it is feasible.
  std::string problem;
};

/// A flag that the user left out, and the value that was taken for it.
using Defaults = std::vector<std::pair<std::string, std::string>>;

/// The result of `gpuplan estimate` for one machine.
struct MachineEstimate {
  GivenMachine machine;
  Estimate estimate;
  RamAdvice ram;
  std::vector<reports::Finding> findings;
  std::vector<std::string> assumptions;
  /// With the engine that this machine runs, and its network between nodes.
  Workload workload;
  bool shows_scaling = false;
};

/// A build with its findings, power, cooling, throughput and cost.
struct Plan {
  std::string title;
  OperatingConditions conditions;
  Build build;
  std::optional<double> total_price;
  std::vector<reports::Finding> findings;
  std::vector<RuleAnswer> rules;
  std::vector<std::string> assumptions;

  /// Those that shape the answer most.
  Defaults defaults;
  /// What the search sought. Empty if the build was given.
  std::optional<Objective> objective;
  /// Set for a buyer outside the US.
  std::optional<LocalPrices> local_prices;
  Power power;
  /// At the wall, on this workload.
  double typical_w = 0;
  double circuit_limit_w = 0;
  /// The build's own power cap. If the build overloads its circuit, the cap that would prevent that.
  std::optional<double> gpu_power_cap_w;
  RamAdvice ram;
  int cores_needed = 0;
  std::optional<int> lanes_per_gpu;
  std::vector<std::string> slot_diagram;
  Cooling cooling;
  std::vector<CoolingOption> cooling_options;
  Estimate estimate;
  std::vector<CommonJob> jobs;
  CostComparison cost;

  std::vector<Alternative> alternatives;
  /// For an upgrade: what must change besides the cards.
  std::optional<std::vector<std::string>> changes;
  /// With --nodes: the plan's own layout, and the others with the same total number of cards.
  std::vector<ClusterLayout> layouts;
  bool shows_scaling = false;
  bool simulated = false;
  /// The build is the user's own, and was only checked.
  bool is_given = false;
  /// No build is feasible, and this one has only the parts that show why.
  bool is_partial = false;
  /// The build is a computer with unified memory, and has no parts to check against each other.
  bool is_whole_machine = false;

  bool is_beaten_by(const Alternative& other) const {
    if (!total_price || !other.total_price || !estimate.prediction) return false;
    return other.total_price <= total_price && other.throughput >= estimate.throughput();
  }
  bool is_feasible() const { return !reports::has_severity(findings, reports::Severity::error); }
  /// The names of the rules that lacked a fact, even if they have found something to warn of.
  std::vector<std::string> unchecked_rules() const {
    std::vector<std::string> names;
    for (const RuleAnswer& rule : rules) {
      if (!rule.needed_facts.empty()) names.push_back(rule.rule);
    }
    return names;
  }
  /// The names of the rules that gave this answer.
  std::vector<std::string> rules_that_answer(RuleStatus status) const {
    std::vector<std::string> names;
    for (const RuleAnswer& rule : rules) {
      if (rule.status == status) names.push_back(rule.rule);
    }
    return names;
  }
};

}  // namespace planner
