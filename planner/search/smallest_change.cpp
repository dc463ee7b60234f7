#include "planner/search/smallest_change.h"

#include <fmt/format.h>

#include "planner/cost/budget.h"
#include "planner/search/design.h"
#include "planner/search/speed_checks.h"

namespace planner {
namespace {

std::string further_flags(const OperatingConditions& asked, const Relaxation& relaxed, const Catalog& catalog) {
  const CatalogOptions options(relaxed.requirements, catalog);
  const SearchSpace& space = options.space;
  OperatingConditions conditions = relaxed.conditions;
  conditions.workload.targets = asked.workload.targets;
  std::string flags;
  auto cheapest = search(space, conditions, kCheapestFeasible);
  if (!cheapest) {
    cheapest = search_nearest(space, conditions);
    if (!cheapest) return "";
    const Plan nearest = plan_of(*cheapest, relaxed.requirements, conditions, catalog);
    flags = " " + reachable_targets(conditions.workload, nearest.estimate);
  }
  conditions.budget = asked.budget;
  if (!is_within_budget(conditions, cheapest->price)) flags += " " + budget_flag(conditions, cheapest->price);
  return flags;
}

/// If it does not, the real ones need no search.
bool ample_circuit_helps(const SearchSpace& space, OperatingConditions conditions) {
  constexpr Circuit kAmple{.volts = 240, .amps = 100};
  conditions.circuit = kAmple;
  return search(space, conditions, kCheapestFeasible).has_value();
}

/// "Another GPU" is no flag, so it becomes the chip that the search found.
void name_the_chip(Relaxation& relaxed, const Candidate& found) {
  const reports::GpuSpec* chip = found.hardware[Kind::gpu].back()->spec;
  if (relaxed.unpinned != Kind::gpu || chip == nullptr) return;
  relaxed.requirements.chip = chip;
  relaxed.change = fmt::format("--gpu '{}'", chip->name);
  relaxed.unpinned.reset();
}

}  // namespace

std::optional<Way> smallest_change(const InfeasibleRequest& request, const OperatingConditions& conditions) {
  const bool circuit_helps = ample_circuit_helps(request.space, conditions);
  for (Relaxation& relaxed : relaxations(request.space, request.requirements, conditions, request.catalog)) {
    if (relaxed.code == "circuit_overload" && !circuit_helps) continue;
    auto options = std::make_unique<CatalogOptions>(relaxed.requirements, request.catalog);
    const auto found = search(options->space, relaxed.conditions, goal_for(request.requirements.objective));
    if (!found) continue;
    name_the_chip(relaxed, *found);
    std::string flags = further_flags(request.conditions, relaxed, request.catalog);
    return Way{std::move(relaxed), std::move(flags), std::move(options), *found};
  }
  return std::nullopt;
}

std::string describe_change(const Way& way) {
  std::string text = way.relaxed.change;
  if (way.relaxed.unpinned) {
    const Item& replacement = way.found.hardware[*way.relaxed.unpinned].back();
    text += fmt::format(", such as {} x {}", replacement.count, replacement->name);
  }
  if (!way.further_flags.empty()) text += (text.starts_with("--") ? "" : ", and") + way.further_flags;
  if (const auto cap_w = way.found.hardware.power_cap_w)
    text += fmt::format(", with each card capped at {:.0f} W", *cap_w);
  return text;
}

}  // namespace planner
