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

/// One missing part or fact can leave several rules unknown. This merges them into one finding for each cause.
class UnknownRules {
 public:
  void add(const Finding& cause, const char* rule) {
    auto group = std::ranges::find(groups_, cause, &Group::cause);
    if (group == groups_.end()) group = groups_.insert(group, {cause, {}});
    group->rules.emplace_back(rule);
  }

  void append_to(std::vector<Finding>& findings) const {
    for (const Group& group : groups_) {
      Finding& finding = findings.emplace_back(group.cause);
      finding.message = fmt::format("Unknown, because {}: {}.", group.cause.message, reports::join(group.rules));
    }
  }

 private:
  struct Group {
    Finding cause;
    std::vector<std::string> rules;
  };
  std::vector<Group> groups_;
};

Finding missing_part(Kind kind) {
  Finding finding{.code = "unknown",
                  .severity = Severity::note,
                  .message = "the build has no " + title_of(kind),
                  .remedy = "Name the " + title_of(kind) + "."};
  if (kind == Kind::cpu) finding.message += ", so the power estimate leaves it out";
  return finding;
}

void apply_rules(const Rig& rig, Plan& plan) {
  UnknownRules unknown_rules;
  for (const Rule& rule : all_rules()) {
    Verdict verdict(/*with_words=*/true);
    rule.judge(rig, plan.conditions, verdict);
    plan.rules.push_back({rule.name, verdict.answer});
    for (const Finding& finding : verdict.findings) {
      if (finding.code == "unknown") {
        unknown_rules.add(finding, rule.name);
      } else {
        plan.findings.push_back(finding);
      }
    }
    for (const Kind kind : verdict.absent) unknown_rules.add(missing_part(kind), rule.name);
  }
  unknown_rules.append_to(plan.findings);
}

/// The price of the parts to buy, counting unpriced ones as zero.
double known_price_of(const Build& build) {
  double price = 0;
  for (const Part& part : build.parts) {
    if (!part.owned) price += part.unit_price.value_or(0) * part.count;
  }
  return std::round(price * 100) / 100;
}

bool is_fully_priced(const Build& build) {
  return std::ranges::all_of(build.parts, [](const Part& part) { return part.owned || part.unit_price; });
}

void check_budget(double known_price, Plan& plan) {
  const Conditions& conditions = plan.conditions;
  if (!conditions.budget || known_price <= *conditions.budget) return;
  const auto money = [&](double amount) { return format_money(std::ceil(amount), *conditions.currency); };
  plan.findings.push_back({.code = "over_budget",
                           .severity = Severity::error,
                           .message = fmt::format("The build costs {}, which is {} over the budget.",
                                                  money(known_price), money(known_price - *conditions.budget)),
                           .remedy = "Choose cheaper parts, or raise the budget."});
}

void note_unverified_parts(Plan& plan) {
  std::vector<std::string> names;
  for (const Part& part : plan.build.parts) {
    if (part.unverified) names.push_back(part.name);
  }
  if (names.empty()) return;
  plan.findings.push_back(
      {.code = "unverified",
       .severity = Severity::note,
       .message = "These parts' specifications are imported and unverified: " + reports::join(names, "; ") + ".",
       .remedy = "Check them against the manufacturers' pages."});
}

std::optional<double> cap_to_report(const Rig& rig, const Plan& plan) {
  if (plan.power.overloads_circuit) return cap_for_circuit(rig, plan.conditions.circuit);
  std::optional<double> cap;
  for (const Item& card : rig[Kind::gpu]) cap = std::max(cap, card->power_cap_w);
  return cap;
}

/// The rule of thumb for the cards, or more if a measured data loader needs more.
int cores_for(const Rig& rig, const Plan& plan) {
  const int rule_of_thumb = cores_needed(rig, plan.conditions);
  const Estimate& estimate = plan.estimate;
  if (!estimate.prediction || !estimate.setup.host.loader.decode_core_s) return rule_of_thumb;
  const double for_loader = std::min(loader_cores_needed(*estimate.prediction), 1e6);
  return std::max(rule_of_thumb, static_cast<int>(for_loader));
}

bool owns_any(const Rig& rig, Kind kind) {
  return std::ranges::any_of(rig[kind], [](const Item& item) { return item->owned; });
}

void compare_with_renting(const Plan& plan, const Catalog& catalog, Cost& cost) {
  const Conditions& conditions = plan.conditions;
  const Estimate& estimate = plan.estimate;
  if (!estimate.prediction || estimate.fit.fits == false) return;
  cost.rentals = rentals_for(estimate.prediction->throughput(), conditions, catalog);
  const Rental* chosen = chosen_rental(cost.rentals, conditions.renting);
  if (chosen == nullptr) {
    cost.why_no_verdict = "There is nothing to compare with: no offer of the kind in --rent can run this workload.";
    return;
  }
  cost.chosen = *chosen;
  // An hourly price from the user is for this machine's throughput, so an error in that estimate does not matter.
  const double throughput_spread =
      conditions.renting.per_hour ? 1 : std::sqrt(estimate.range.high / estimate.range.low);
  cost.weigh(chosen->rent, throughput_spread);
}

Cost cost_of(const Rig& rig, const Plan& plan, const Catalog& catalog) {
  const Conditions& conditions = plan.conditions;
  const double idle_efficiency = efficiency_of(rig, conditions.circuit, 0);
  Cost cost{.ownership = ownership_of(rig, conditions, plan.total_price.value_or(0), plan.power.wall, idle_efficiency),
            .outlook = conditions.outlook,
            .price_known = plan.total_price.has_value()};
  if (!cost.price_known) cost.why_no_verdict = "Buying cannot be compared with renting without a price for every part.";
  if (owns_any(rig, Kind::gpu) && owns_any(rig, Kind::motherboard)) {
    cost.why_no_verdict =
        "Buying is not compared with renting, because the machine that you own already does part of this work.";
    return cost;
  }
  compare_with_renting(plan, catalog, cost);
  return cost;
}

}  // namespace

Ownership ownership_of(const Rig& rig, const Conditions& conditions, double price, double wall_w,
                       double idle_efficiency) {
  const double idle_w = (constants().idle_base_w + constants().idle_gpu_w * rig.count(Kind::gpu)) / idle_efficiency;
  return {.price = price,
          .watts = conditions.busy_watts.value_or(wall_w),
          .idle_watts = conditions.idle_watts.value_or(idle_w),
          .utilization = conditions.utilization,
          .per_kwh = conditions.per_kwh,
          .years = conditions.years,
          .overheads = conditions.overheads};
}

void add_advice(const Catalog& catalog, Plan& plan) {
  const BuildRig rig(plan.build);
  if (rig[Kind::gpu].empty()) return;
  const Part& smallest = *std::ranges::min(rig[Kind::gpu], {}, [](const Item& card) { return card->gb; }).part;
  for (const Finding& finding : advise(plan.conditions.work, smallest, catalog, plan.estimate)) {
    // The VRAM rule has already reported the same problem, but the advice has a more specific remedy.
    const auto reported = std::ranges::find(plan.findings, finding.message, &Finding::message);
    if (reported != plan.findings.end()) {
      reported->remedy = finding.remedy;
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
  note_unverified_parts(plan);
  const double known_price = known_price_of(build);
  if (is_fully_priced(build)) plan.total_price = known_price;
  check_budget(known_price, plan);

  plan.power = power_of(rig, conditions.circuit);
  plan.circuit_limit_w = reachable_circuits(rig, conditions.circuit).continuous_w();
  plan.gpu_power_cap_w = cap_to_report(rig, plan);
  plan.ram = ram_advice(rig, conditions);
  plan.lanes_per_gpu = narrowest_slot(rig);
  if (const auto layout = lay_out(rig)) plan.slot_diagram = draw_layout(rig, *layout);
  plan.cooling = cooling_of(rig, conditions);
  if (plan.cooling.risk != Risk::low) plan.cooling_options = cooling_options(rig, conditions, catalog);
  plan.estimate = estimate_of(conditions.work, setup_of(rig, conditions));
  for (const Item& card : rig[Kind::gpu]) note_basis(*card.part, conditions.measured, plan.estimate);
  plan.cores_needed = cores_for(rig, plan);
  plan.cost = cost_of(rig, plan, catalog);
  return plan;
}

}  // namespace planner
