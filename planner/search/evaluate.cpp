#include "planner/search/evaluate.h"

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/cost/budget.h"
#include "planner/hardware/machine_model.h"
#include "planner/hardware/slots.h"
#include "planner/hardware/typical_power.h"
#include "planner/search/advise.h"
#include "planner/search/speed_checks.h"
#include "planner/search/whole_machine.h"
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

/// Nobody should replace a part on the word of an imported figure alone.
std::string unverified_caveat(const Rule& rule, const Hardware& hardware) {
  // The rules on the total load read every kind, and rest on ratings that are in the parts' names.
  if (rule.depends_on.size() == kKinds || std::string_view(rule.name) == kVramRule) return "";
  const bool is_unverified = std::ranges::any_of(rule.depends_on, [&hardware](Kind kind) {
    return std::ranges::any_of(hardware[kind], [](const Item& item) { return item->unverified; });
  });
  return is_unverified ? " First confirm the unverified specs." : "";
}

void apply_rules(const Hardware& hardware, Plan& plan) {
  UnknownRules unknown_rules;
  for (const Rule& rule : all_rules()) {
    // The maker of a whole machine has matched its parts, which leaves only the memory of its GPU.
    if (plan.is_whole_machine && std::string_view(rule.name) != kVramRule) continue;
    RuleResult rule_result(/*with_messages=*/true);
    rule.check(hardware, plan.conditions, rule_result);
    if (rule_result.status == RuleStatus::fail) rule_result.needed_facts.clear();
    plan.rules.push_back({rule.name, rule_result.status, rule_result.needed_facts});
    for (Finding& finding : rule_result.findings) {
      if (finding.severity == Severity::error) finding.remedy += unverified_caveat(rule, hardware);
      if (finding.code == "unknown") {
        unknown_rules.add(finding, rule.name);
      } else {
        plan.findings.push_back(finding);
      }
    }
    for (const Kind kind : rule_result.missing_kinds) unknown_rules.add(missing_part(kind), rule.name);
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
  const OperatingConditions& conditions = plan.conditions;
  if (!conditions.budget) return;
  if (is_within_budget(conditions, known_price)) {
    if (plan.total_price) return;
    plan.findings.push_back({.code = "unknown",
                             .severity = Severity::note,
                             .message = "Unknown, because a part has no price: whether it is within the budget.",
                             .remedy = "Give its price with --prices FILE."});
    return;
  }
  const auto money = [&](double amount) { return format_money(std::max(amount, 1.0), *conditions.currency); };
  const int machines = conditions.workload.nodes;
  const double price = cluster_price(conditions, known_price);
  const std::string subject =
      machines > 1 ? fmt::format("{} machines and the network cost", machines) : "The build costs";
  plan.findings.push_back(
      {.code = "over_budget",
       .severity = Severity::error,
       .message =
           fmt::format("{} {}, which is {} over the budget.", subject, money(price), money(price - *conditions.budget)),
       .remedy = fmt::format("Choose cheaper parts, or give {}.", budget_flag(conditions, known_price))});
}

void note_unverified_parts(Plan& plan) {
  std::vector<std::string> names;
  for (const Part& part : plan.build.parts) {
    if (part.unverified) names.push_back(part.name);
  }
  if (names.empty()) return;
  plan.findings.push_back({.code = "unverified",
                           .severity = Severity::note,
                           .message = "These parts' specifications are from a public database, and unverified: " +
                                      reports::join(names, "; ") + ".",
                           .remedy = "Check them against the manufacturers' pages."});
}

std::optional<double> cap_to_report(const Hardware& hardware, const Plan& plan) {
  if (plan.power.overloads_circuit) return cap_for_circuit(hardware, plan.conditions.circuit);
  std::optional<double> cap;
  for (const Item& card : hardware[Kind::gpu]) cap = std::max(cap, card->power_cap_w);
  return cap;
}

/// The rule of thumb for the cards, or more if a measured data loader needs more.
int cores_for(const Hardware& hardware, const Plan& plan) {
  const int for_cards = cores_needed(hardware, plan.conditions);
  const Estimate& estimate = plan.estimate;
  if (!estimate.prediction || !estimate.machine_model.host.loader.decode_core_s) return for_cards;
  const double for_loader = std::min(loader_cores_needed(*estimate.prediction), 1e6);
  return std::max(for_cards, static_cast<int>(for_loader));
}

/// A chip with unified memory beside a motherboard is a mistake, which the rules report.
bool is_only_whole_machines(const Hardware& hardware) {
  const Items cards = hardware[Kind::gpu];
  return cards.size() == 1 && cards.front()->has_unified_memory() && hardware[Kind::motherboard].empty();
}

MachineModel model_of(const Hardware& hardware, const Plan& plan) {
  if (!plan.is_whole_machine) return machine_model_of(hardware, plan.conditions);
  return machine_model_of(*hardware.one(Kind::gpu), hardware.count(Kind::gpu), plan.conditions.measured);
}

bool owns_any(const Hardware& hardware, Kind kind) {
  return std::ranges::any_of(hardware[kind], [](const Item& item) { return item->owned; });
}

void compare_with_renting(const Plan& plan, const Catalog& catalog, CostComparison& cost) {
  const OperatingConditions& conditions = plan.conditions;
  const Estimate& estimate = plan.estimate;
  if (!estimate.prediction || estimate.fit.fits == false) return;
  cost.rentals = rentals_for(estimate.prediction->throughput(), conditions, catalog);
  const Rental* chosen = chosen_rental(cost.rentals, conditions.rental_settings);
  if (chosen == nullptr) {
    cost.why_no_verdict = "There is nothing to compare with: no offer of the kind in --rent can run this workload";
    cost.why_no_verdict += conditions.workload.targets.any() ? " fast enough." : ".";
    return;
  }
  cost.chosen = *chosen;
  // An hourly price from the user is for this machine's throughput, so an error in that estimate does not matter.
  const double throughput_spread =
      conditions.rental_settings.per_hour ? 1 : std::sqrt(estimate.range.high / estimate.range.low);
  cost.compare_with_rent(chosen->rent, throughput_spread);
}

double typical_watts(const Hardware& hardware, const Plan& plan) {
  if (plan.is_whole_machine) return plan.power.wall * constants().whole_machine_share;
  return typical_wall_watts(hardware, plan.conditions.circuit, plan.power, activity_of(hardware, plan.conditions));
}

void add_unit_costs(Plan& plan) {
  const auto throughput = plan.estimate.throughput();
  if (!throughput || plan.estimate.fit.fits == false) return;
  const OperatingConditions& conditions = plan.conditions;
  if (conditions.workload.architecture.is_decoder())
    plan.cost.per_million_tokens = token_costs(plan.cost, *throughput, conditions.rental_settings);
  plan.cost.job = job_cost(plan.cost, *throughput, conditions);
}

CostComparison cost_of(const Hardware& hardware, const Plan& plan, const Catalog& catalog) {
  const OperatingConditions& conditions = plan.conditions;
  const double idle_efficiency = efficiency_of(hardware, conditions.circuit, 0);
  CostComparison cost{
      .ownership = ownership_of(hardware, conditions, plan.total_price.value_or(0), plan.typical_w, idle_efficiency),
      .forecast = conditions.forecast,
      .price_known = plan.total_price.has_value()};
  if (!cost.price_known) cost.why_no_verdict = "Buying cannot be compared with renting without a price for every part.";
  if (owns_any(hardware, Kind::gpu) && owns_any(hardware, Kind::motherboard)) {
    cost.why_no_verdict =
        "Buying is not compared with renting, because the machine that you own already does part of this work.";
    return cost;
  }
  compare_with_renting(plan, catalog, cost);
  return cost;
}

}  // namespace

Ownership ownership_of(const Hardware& hardware, const OperatingConditions& conditions, double price, double wall_w,
                       double idle_efficiency) {
  const double idle_w =
      (constants().idle_base_w + constants().idle_gpu_w * hardware.count(Kind::gpu)) / idle_efficiency;
  return {.price = price,
          .watts = conditions.busy_watts.value_or(wall_w),
          .idle_watts = conditions.idle_watts.value_or(idle_w),
          .utilization = conditions.utilization,
          .per_kwh = conditions.per_kwh,
          .years = conditions.years,
          .overheads = conditions.overheads};
}

void add_advice(const Catalog& catalog, const AdviceScope& scope, Plan& plan) {
  std::vector<Part> cards = plan.build.parts;
  std::erase_if(cards, [](const Part& part) { return part.kind != Kind::gpu; });
  if (cards.empty() && plan.estimate.machine_model.cards > 0) return;
  for (const Finding& finding : advise(plan.conditions.workload, cards, catalog, scope, plan.estimate)) {
    // The VRAM rule has already reported the same problem, but the advice has a more specific remedy.
    const auto reported = std::ranges::find(plan.findings, finding.message, &Finding::message);
    if (reported != plan.findings.end()) {
      reported->remedy = finding.remedy;
    } else if (finding.severity != Severity::error) {
      plan.findings.push_back(finding);
    }
  }
}

Plan evaluate(const Build& build, const OperatingConditions& conditions, const Catalog& catalog) {
  Plan plan{.conditions = conditions, .build = build, .findings = build.findings};
  plan.build.circuit = conditions.circuit;
  const BuildHardware hardware(build);
  plan.is_whole_machine = is_only_whole_machines(hardware);
  apply_rules(hardware, plan);
  note_unverified_parts(plan);
  const double known_price = known_price_of(build);
  if (is_fully_priced(build)) plan.total_price = known_price;
  check_budget(known_price, plan);

  plan.power = plan.is_whole_machine ? whole_machine_power(hardware, conditions.circuit)
                                     : power_of(hardware, conditions.circuit);
  plan.circuit_limit_w = reachable_circuits(hardware, conditions.circuit).continuous_w();
  plan.gpu_power_cap_w = cap_to_report(hardware, plan);
  plan.ram = ram_advice(hardware, conditions);
  plan.lanes_per_gpu = narrowest_slot(hardware);
  if (const auto layout = lay_out(hardware)) plan.slot_diagram = draw_layout(hardware, *layout);
  if (!plan.is_whole_machine) plan.cooling = cooling_of(hardware, conditions);
  if (plan.cooling.risk != CoolingRisk::low) plan.cooling_options = cooling_options(hardware, conditions, catalog);
  plan.estimate = estimate_of(conditions.workload, model_of(hardware, plan));
  for (const Item& card : hardware[Kind::gpu]) record_rate_sources(*card.part, conditions.measured, plan.estimate);
  plan.cores_needed = cores_for(hardware, plan);
  std::ranges::move(check_speed(conditions.workload, plan.estimate), std::back_inserter(plan.findings));
  plan.typical_w = typical_watts(hardware, plan);
  plan.cost = cost_of(hardware, plan, catalog);
  add_unit_costs(plan);
  return plan;
}

}  // namespace planner
