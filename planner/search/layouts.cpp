#include "planner/search/layouts.h"

#include <algorithm>

#include "planner/search/design.h"

namespace planner {
namespace {

ClusterLayout layout_of(const Plan& plan) {
  const Work& work = plan.conditions.work;
  const auto card = std::ranges::find(plan.build.parts, Kind::gpu, &Part::kind);
  ClusterLayout layout{work.nodes, plan.estimate.setup.cards, card != plan.build.parts.end() ? card->name : ""};
  layout.network_price = network_price(work, *plan.conditions.currency);
  if (plan.total_price) layout.total_price = *plan.total_price * work.nodes + layout.network_price.value_or(0);
  if (const auto each = plan.estimate.throughput(); each && plan.estimate.fit.fits != false)
    layout.throughput = *each * work.nodes;
  layout.wall_w = plan.power.wall * work.nodes;
  const auto error = std::ranges::find(plan.findings, reports::Severity::error, &reports::Finding::severity);
  if (error != plan.findings.end()) layout.problem = error->code;
  return layout;
}

}  // namespace

std::optional<double> network_price(const Work& work, const Currency& currency) {
  const auto dollars = work.fabric().price_usd(work.nodes);
  return dollars ? std::optional(convert(*dollars, us_dollar(), currency)) : std::nullopt;
}

std::vector<ClusterLayout> layouts_of(const Plan& plan, Wishes wishes, const Catalog& catalog) {
  const int own = plan.estimate.setup.cards;
  const int total = own * plan.conditions.work.nodes;
  const auto card = std::ranges::find(plan.build.parts, Kind::gpu, &Part::kind);
  if (card != plan.build.parts.end() && std::ranges::count(wishes.fixed, Kind::gpu, &Part::kind) == 0)
    wishes.chip = card->spec;
  wishes.most_gpus = wishes.later_gpus = 0;
  // What is owned already would be counted once for every machine.
  std::erase_if(wishes.fixed, [](const Part& part) { return part.owned; });
  Conditions conditions = with_budget(plan.conditions, std::nullopt);
  Work& work = conditions.work;
  std::vector<ClusterLayout> layouts;
  for (wishes.gpus = kMaxCards; wishes.gpus > 0; --wishes.gpus) {
    work.nodes = total / wishes.gpus;
    if (total % wishes.gpus != 0 || !conflict_in(work, work.parallel.value_or(Parallel::data), wishes.gpus).empty())
      continue;
    layouts.push_back(layout_of(wishes.gpus == own ? plan : design(wishes, conditions, catalog)));
  }
  return layouts;
}

}  // namespace planner
