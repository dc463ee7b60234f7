#include "planner/search/design.h"

#include <algorithm>
#include <cmath>

#include "planner/hardware/machine_model.h"
#include "planner/search/alternatives.h"
#include "planner/search/evaluate.h"
#include "planner/search/infeasible.h"
#include "planner/search/reasons.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::Severity;

/// The search sizes the machine for all its cards. This removes those to be bought later.
Build build_for_today(Hardware hardware, const Requirements& requirements, const OperatingConditions& conditions) {
  if (requirements.later_gpus == 0) return build_of(hardware);
  const std::vector<Item> cards = cards_for_today(hardware[Kind::gpu], requirements.later_gpus);
  hardware[Kind::gpu] = cards;
  set_spacing_and_power_cap(hardware, conditions);
  return build_of(hardware);
}

reports::Finding room_for_cards_note(int later_gpus, const std::optional<double>& power_cap_w) {
  reports::Finding note{.code = "room_for_cards",
                        .severity = Severity::note,
                        .message = fmt::format("The slots, lanes, RAM and PSU are sized for {} of the same kind.",
                                               reports::counted(later_gpus, "more card")),
                        .remedy = "Adding them needs no other change."};
  if (power_cap_w) note.remedy = fmt::format("Once all are installed, cap each card at {:.0f} W.", *power_cap_w);
  return note;
}

}  // namespace

Plan plan_of(const Candidate& candidate, const Requirements& requirements, const OperatingConditions& conditions,
             const Catalog& catalog) {
  Plan plan = evaluate(build_for_today(candidate.hardware, requirements, conditions), conditions, catalog);
  plan.objective = requirements.objective;
  explain_parts(plan, requirements);
  add_power_cap_warning(plan);
  if (requirements.later_gpus > 0)
    plan.findings.push_back(room_for_cards_note(requirements.later_gpus, candidate.hardware.power_cap_w));
  return plan;
}

std::optional<double> lowest_price(const Requirements& requirements, const OperatingConditions& conditions,
                                   const Catalog& catalog) {
  const CatalogOptions options(requirements, catalog);
  const auto cheapest = search(options.space, with_budget(conditions, std::nullopt), kCheapestFeasible);
  if (!cheapest) return std::nullopt;
  return cheapest->price;
}

Plan design(const Requirements& requirements, const OperatingConditions& conditions, const Catalog& catalog) {
  const CatalogOptions options(requirements, catalog);
  const auto best = search(options.space, conditions, goal_for(requirements.objective));
  if (!best) return explain_infeasible(options.space, requirements, conditions, catalog);
  Plan plan = plan_of(*best, requirements, conditions, catalog);
  add_alternatives(*best, options.space, requirements, catalog, plan);
  return plan;
}

}  // namespace planner
