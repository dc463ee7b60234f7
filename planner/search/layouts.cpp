#include "planner/search/layouts.h"

#include <algorithm>

#include "planner/cost/budget.h"
#include "planner/search/design.h"

namespace planner {
namespace {

/// Null if the build has no GPU.
const Part* first_card(const Build& build) {
  const auto card = std::ranges::find(build.parts, Kind::gpu, &Part::kind);
  if (card == build.parts.end()) return nullptr;
  return &*card;
}

ClusterLayout layout_of(const Plan& plan) {
  const Workload& workload = plan.conditions.workload;
  ClusterLayout layout{.nodes = workload.nodes, .gpus_per_node = plan.estimate.machine_model.cards};
  if (const Part* card = first_card(plan.build)) layout.gpu = card->name;
  layout.network_price = network_price(workload, *plan.conditions.currency);
  if (plan.total_price) layout.total_price = cluster_price(plan.conditions, *plan.total_price);
  const auto node_throughput = plan.estimate.throughput();
  if (node_throughput && plan.estimate.fit.fits != false) layout.throughput = *node_throughput * workload.nodes;
  layout.wall_w = plan.power.wall * workload.nodes;
  const auto error = std::ranges::find(plan.findings, reports::Severity::error, &reports::Finding::severity);
  if (error != plan.findings.end()) layout.problem = error->code;
  if (std::ranges::count(plan.findings, "over_budget", &reports::Finding::code) > 0) layout.problem = "over_budget";
  return layout;
}

/// The best build, or else the nearest to the budget and the targets, whose errors then say which it misses.
Plan node_plan(const Requirements& node, const OperatingConditions& conditions, const Catalog& catalog) {
  const CatalogOptions options(node, catalog);
  auto found = search(options.space, conditions, goal_for(node.objective));
  if (!found)
    found = search(options.space, with_budget(conditions, std::nullopt),
                   {.objective = Objective::price, .min_attainment = 0});
  if (!found) return design(node, conditions, catalog);
  return plan_of(*found, node, conditions, catalog);
}

/// The requirements for a node with the same GPU model as the plan.
Requirements node_requirements(const Plan& plan, Requirements requirements) {
  const Part* card = first_card(plan.build);
  const bool has_fixed_card = std::ranges::count(requirements.fixed, Kind::gpu, &Part::kind) > 0;
  if (card != nullptr && !has_fixed_card) requirements.chip = card->spec;
  requirements.max_gpus = 0;
  requirements.later_gpus = 0;
  // Owned parts would be counted as free in every node.
  std::erase_if(requirements.fixed, [](const Part& part) { return part.owned; });
  return requirements;
}

}  // namespace

std::vector<ClusterLayout> cluster_layouts(const Plan& plan, Requirements requirements, const Catalog& catalog) {
  const int planned_gpus = plan.estimate.machine_model.cards;
  const int total_gpus = planned_gpus * plan.conditions.workload.nodes;
  Requirements node = node_requirements(plan, std::move(requirements));
  OperatingConditions conditions = plan.conditions;
  Workload& workload = conditions.workload;
  std::vector<ClusterLayout> layouts;
  for (int gpus = kMaxCards; gpus > 0; --gpus) {
    if (total_gpus % gpus != 0) continue;
    node.gpus = gpus;
    workload.nodes = total_gpus / gpus;
    if (!find_conflict(workload, workload.parallel.value_or(Parallelism::data), gpus).empty()) continue;
    if (gpus == planned_gpus) {
      layouts.push_back(layout_of(plan));
    } else {
      layouts.push_back(layout_of(node_plan(node, conditions, catalog)));
    }
  }
  return layouts;
}

}  // namespace planner
