#include "planner/search/evaluate.h"

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/hardware/setup.h"
#include "planner/hardware/slots.h"
#include "planner/search/advise.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::Finding;
using reports::Severity;

void apply_rules(const Rig& rig, Plan& plan) {
  // A missing part or fact leaves several rules unknown, and is said once.
  std::vector<std::pair<Finding, std::vector<std::string>>> unknowns;
  const auto add_unknown = [&unknowns](const Finding& cause, const char* rule) {
    auto found = std::ranges::find_if(unknowns, [&](const auto& known) { return known.first == cause; });
    if (found == unknowns.end()) found = unknowns.insert(found, {cause, {}});
    found->second.emplace_back(rule);
  };
  for (const Rule& rule : all_rules()) {
    Verdict verdict(true);
    rule.judge(rig, plan.conditions, verdict);
    plan.rules.push_back({rule.name, verdict.answer});
    for (const Finding& finding : verdict.findings)
      finding.code == "unknown" ? add_unknown(finding, rule.name) : plan.findings.push_back(finding);
    for (const Kind kind : verdict.absent) {
      const std::string counted_as = kind == Kind::cpu ? ", so the watts leave it out" : "";
      add_unknown({"unknown", Severity::note, std::nullopt, "the build has no " + title_of(kind) + counted_as,
                   "Name the " + title_of(kind) + "."},
                  rule.name);
    }
  }
  for (auto& [cause, rules] : unknowns) {
    cause.message = fmt::format("Unknown, because {}: {}.", cause.message, reports::join(rules));
    plan.findings.push_back(cause);
  }
}

std::optional<double> price_of(const Build& build, double& known_part) {
  bool complete = true;
  for (const Part& part : build.parts) {
    if (part.owned) continue;
    known_part += part.unit_price.value_or(0) * part.count;
    complete = complete && part.unit_price;
  }
  known_part = std::round(known_part * 100) / 100;
  return complete ? std::optional(known_part) : std::nullopt;
}

void judge_budget(double known_price, Plan& plan) {
  const Conditions& conditions = plan.conditions;
  if (!conditions.budget || known_price <= *conditions.budget) return;
  const auto money = [&](double amount) { return format_money(std::ceil(amount), *conditions.currency); };
  plan.findings.push_back({"over_budget", Severity::error, std::nullopt,
                           fmt::format("The build costs {}, which is {} over the budget.", money(known_price),
                                       money(known_price - *conditions.budget)),
                           "Choose cheaper parts, or raise the budget."});
}

void note_imports(Plan& plan) {
  std::vector<std::string> imported;
  for (const Part& part : plan.build.parts) {
    if (part.unverified) imported.push_back(part.name);
  }
  if (imported.empty()) return;
  plan.findings.push_back({"unverified", Severity::note, std::nullopt,
                           "These parts' facts are imported and unverified: " + reports::join(imported, "; ") + ".",
                           "Check them against the makers' pages."});
}

std::optional<double> cap_to_report(const Rig& rig, const Plan& plan) {
  if (plan.power.overloads_circuit) return cap_for_circuit(rig, plan.conditions.circuit);
  std::optional<double> cap;
  for (const Item& card : rig[Kind::gpu]) cap = std::max(cap, card->power_cap_w);
  return cap;
}

Cost cost_of(const Rig& rig, const Plan& plan, const Catalog& catalog) {
  const Conditions& conditions = plan.conditions;
  const double idle_efficiency = efficiency_of(rig, conditions.circuit, 0);
  Cost cost{ownership_of(rig, conditions, plan.total_price.value_or(0), plan.power.wall, idle_efficiency),
            conditions.outlook, plan.total_price.has_value()};
  if (!cost.price_known) cost.why_no_verdict = "Buy or rent is unknown without a price for every part.";
  const auto owns = [&rig](Kind kind) {
    return std::ranges::any_of(rig[kind], [](const Item& item) { return item->owned; });
  };
  if (owns(Kind::gpu) && owns(Kind::motherboard)) {
    cost.why_no_verdict = "Buy or rent is left open, because the machine that you own already does part of this work.";
    return cost;
  }
  const Estimate& estimate = plan.estimate;
  if (!estimate.prediction || estimate.fit.fits == false) return cost;
  cost.rentals = rentals_for(estimate.prediction->throughput(), conditions, catalog);
  const Rental* chosen = chosen_rental(cost.rentals, conditions.renting);
  if (chosen == nullptr) {
    cost.why_no_verdict = "There is nothing to compare with: no offer of the kind in --rent can do this work.";
    return cost;
  }
  cost.chosen = *chosen;
  // The user's own price is for this machine's work, however fast that is.
  cost.weigh(chosen->rent, conditions.renting.per_hour ? 1 : std::sqrt(estimate.range.high / estimate.range.low));
  return cost;
}

}  // namespace

Ownership ownership_of(const Rig& rig, const Conditions& conditions, double price, double wall_w,
                       double idle_efficiency) {
  const double idle_w = (constants().idle_base_w + constants().idle_gpu_w * rig.count(Kind::gpu)) / idle_efficiency;
  return {price,
          conditions.busy_watts.value_or(wall_w),
          conditions.idle_watts.value_or(idle_w),
          conditions.utilization,
          conditions.per_kwh,
          conditions.years,
          conditions.overheads};
}

void add_advice(const Catalog& catalog, Plan& plan) {
  const BuildRig rig(plan.build);
  if (rig[Kind::gpu].empty()) return;
  const Part& smallest = *std::ranges::min(rig[Kind::gpu], {}, [](const Item& card) { return card->gb; }).part;
  for (const Finding& finding : advise(plan.conditions.work, smallest, catalog, plan.estimate)) {
    // The rule on memory has said what is wrong, and the advice knows what would help.
    const auto said = std::ranges::find(plan.findings, finding.message, &Finding::message);
    if (said != plan.findings.end()) {
      said->remedy = finding.remedy;
    } else if (finding.severity != Severity::error) {
      plan.findings.push_back(finding);
    }
  }
}

Plan evaluate(const Build& build, const Conditions& conditions, const Catalog& catalog) {
  Plan plan{.conditions = conditions, .build = build, .findings = build.findings};
  plan.build.circuit = conditions.circuit;
  const BuildRig rig(build);
  apply_rules(rig, plan);
  note_imports(plan);
  double known_price = 0;
  plan.total_price = price_of(build, known_price);
  judge_budget(known_price, plan);

  plan.power = power_of(rig, conditions.circuit);
  plan.circuit_limit_w = reachable_circuits(rig, conditions.circuit).continuous_w();
  plan.gpu_power_cap_w = cap_to_report(rig, plan);
  plan.ram = ram_advice(rig, conditions);
  plan.cores_needed = cores_needed(rig, conditions);
  plan.lanes_per_gpu = narrowest_slot(rig);
  if (const auto layout = lay_out(rig)) plan.slot_diagram = draw_layout(rig, *layout);
  plan.cooling = cooling_of(rig, conditions);
  if (plan.cooling.risk != Risk::low) plan.cooling_options = cooling_options(rig, conditions, catalog);
  plan.estimate = estimate_of(conditions.work, setup_of(rig, conditions));
  for (const Item& card : rig[Kind::gpu]) note_basis(*card.part, conditions.measured, plan.estimate);
  if (const auto& predicted = plan.estimate.prediction; predicted && plan.estimate.setup.host.loader.decode_core_s) {
    const double busy = predicted->step.seconds() - predicted->step.input;
    plan.cores_needed =
        std::max(plan.cores_needed, static_cast<int>(std::min(std::ceil(predicted->demand.core_seconds / busy), 1e6)));
  }
  plan.cost = cost_of(rig, plan, catalog);
  return plan;
}

}  // namespace planner
