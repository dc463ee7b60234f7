#include <algorithm>

#include "planner/catalog/constants.h"
#include "planner/views/views.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

constexpr double kBtuPerWattHour = 3.412;

std::string watts(double value) { return format_number(value) + " W"; }

std::string price_text(const std::optional<double>& price, const Plan& plan) {
  return price ? format_money(*price, *plan.conditions.currency) : "unknown";
}

std::string name_text(const Part& part) {
  std::string name = part.name;
  if (name.empty()) name = part.gb ? fmt::format("{:g} GB", *part.gb) : part.watts ? watts(*part.watts) : "unnamed";
  return name + (part.used && !part.owned ? " (used)" : "");
}

std::string cards_text(const Build& build) {
  std::vector<std::string> cards;
  for (const Part& part : build.parts) {
    if (part.kind == Kind::gpu) cards.push_back(fmt::format("{} x {}", part.count, name_text(part)));
  }
  return cards.empty() ? "no GPU" : join(cards, " and ");
}

std::string alternative_text(const Alternative& other, const Plan& plan) {
  const std::string speed = other.throughput ? " and " + rate_text(plan.conditions.work, *other.throughput) : "";
  return fmt::format("{} for {}{}: {}", cards_text(other.build), price_text(other.total_price, plan), speed,
                     other.reason);
}

std::string heading_of(const Alternative& other) { return upper(other.kind.substr(0, 1)) + other.kind.substr(1); }

/// The catalog has no prices of APIs, which can undercut any machine that serves few people.
std::string api_caveat(const Plan& plan) {
  const Conditions& use = plan.conditions;
  const auto throughput = plan.estimate.throughput();
  if (!use.work.is_serving() || use.renting.api_per_million || !throughput || !plan.cost.break_even) return "";
  const Ownership& owning = plan.cost.ownership;
  const double millions = *throughput * 3600 * 24 * owning.utilization * owning.worth_of_days(owning.days()) / 1e6;
  if (millions <= 0) return "";
  return fmt::format(" A per-token API was not compared: it beats buying below {} a million tokens (--api-price).",
                     format_money(owning.total() / millions, *use.currency, 2));
}

Facts summary(const Plan& plan) {
  Facts facts{{{"Build", fmt::format("{}; {}", cards_text(plan.build),
                                     plan.total_price ? price_text(plan.total_price, plan) : "price unknown")},
               {"Power", fmt::format("{} PSU{}; {} at the wall, of the circuit's {}", watts(plan.power.psu),
                                     plan.power.psu_advised ? " advised" : "", watts(plan.power.wall),
                                     watts(plan.circuit_limit_w))}}};
  if (plan.power.cpu == 0) facts.rows.back().second += "; both leave out the CPU, whose watts are unknown";
  const Work& work = plan.conditions.work;
  if (plan.estimate.prediction && plan.estimate.fit.fits != false) {
    facts.rows.emplace_back("Speed", fmt::format("{}: {}, with {} cooling risk", work_title(work),
                                                 speed_text(work, plan.estimate), name_of(plan.cooling.risk)));
  }
  if (work.nodes > 1) facts.rows.emplace_back("Cluster", cluster_text(work, plan.estimate));
  if (const std::string verdict = cost_verdict(plan.cost); !verdict.empty() && plan.is_feasible())
    facts.rows.emplace_back("Money", verdict + cost_caveat(plan.cost) + api_caveat(plan) +
                                         electricity_caveat(plan.cost, *plan.conditions.currency));
  for (const Alternative& other : plan.alternatives) {
    if (!plan.is_feasible()) facts.rows.emplace_back("Within budget", alternative_text(other, plan));
  }
  const auto bargain = std::ranges::max_element(plan.alternatives, {}, &Alternative::relative_value);
  if (bargain != plan.alternatives.end() && bargain->relative_value > 1.25) {
    facts.rows.emplace_back("But see",
                            fmt::format("Alternatives: the one under \"{}\" does {:.1f} times the work for the money.",
                                        heading_of(*bargain), bargain->relative_value));
  }
  return facts;
}

void add_parts(const Plan& plan, Document& document) {
  Table table{{{"Part"}, {"Name"}, {"Count", true}, {"Each", true}, {"Price of"}}};
  Facts reasons;
  std::vector<std::string> estimates;
  for (const Part& part : plan.build.parts) {
    const std::string each =
        part.owned ? "owned" : (part.unit_price && part.price_estimated ? "~" : "") + price_text(part.unit_price, plan);
    table.rows.push_back({title_of(part.kind), name_text(part), std::to_string(part.count), each,
                          part.owned ? "" : part.price_date.value_or(part.unit_price ? "yours" : "")});
    if (!part.reason.empty() && !part.owned) reasons.rows.emplace_back(title_of(part.kind), part.reason);
    if (!part.estimated.empty()) estimates.push_back(fmt::format("{} ({})", title_of(part.kind), join(part.estimated)));
  }
  table.rows.push_back({"Total", "", "", price_text(plan.total_price, plan)});
  document.add(Heading{"Parts"});
  document.add(std::move(table));
  std::string legend =
      std::ranges::any_of(plan.build.parts, [](const Part& part) { return part.price_estimated && !part.owned; })
          ? "~ marks an estimated price. "
          : "";
  if (!estimates.empty()) legend += "Estimated facts, to confirm before you order: " + join(estimates, "; ") + ". ";
  document.add(Paragraph{legend + "--format csv gives each price's source."});
  if (reasons.rows.empty()) return;
  document.add(Heading{"Why these parts"});
  document.add(std::move(reasons));
}

/// What the next tier up would be worth. Nothing if the PSU is at the top, or its tier is not what sets its efficiency.
std::string better_tier(const Plan& plan, const Rig& rig) {
  const Part* unit = rig.one(Kind::psu);
  if (unit == nullptr || unit->efficiency || !unit->tier || unit->tier == Tier::titanium || plan.power.psu <= 0)
    return "";
  const auto next = static_cast<Tier>(static_cast<int>(*unit->tier) + 1);
  const Conditions& use = plan.conditions;
  const double saved_w =
      plan.power.wall - plan.power.load / tier_efficiency(next, use.circuit, plan.power.load / plan.power.psu);
  const double kwh = saved_w * use.utilization * 24 * kDaysPerYear * use.years / 1000;
  return fmt::format("{} would save {} kWh in {} years, so it pays if it costs under {} more", name_of(next),
                     format_number(kwh), format_short(use.years), price_text(kwh * use.per_kwh, plan));
}

Facts power_facts(const Plan& plan, const Rig& rig) {
  const Power& power = plan.power;
  const Part* unit = rig.one(Kind::psu);
  const std::string basis = unit != nullptr && unit->efficiency ? "as given"
                            : unit != nullptr && unit->tier
                                ? "the least for 80 PLUS " + name_of(*unit->tier) + " at this load"
                                : "assuming 80 PLUS gold";
  const std::string capped =
      power.gpus < power.gpus_uncapped ? fmt::format(" (capped from {})", watts(power.gpus_uncapped)) : "";
  Facts facts{{{"Load", fmt::format("GPUs {}{} + CPU {} + the rest {} = {}", watts(power.gpus), capped,
                                    watts(power.cpu), watts(power.rest), watts(power.load))},
               {"PSU", fmt::format("{} x {:g} = {} by rule of thumb; {} {}", watts(power.load), constants().psu_margin,
                                   watts(power.rule_of_thumb), power.psu_advised ? "buy no less than" : "the build has",
                                   watts(power.psu))},
               {"Wall", fmt::format("{} / {} efficiency ({}) = {}", watts(power.load),
                                    format_percent(power.efficiency, 1), basis, watts(power.wall))},
               {"Circuit", fmt::format("{} carries {} for hours on end", plan.conditions.circuit.name(),
                                       watts(plan.circuit_limit_w))}}};
  for (size_t i = 0; i < power.feeds.size(); ++i) {
    facts.rows.emplace_back(fmt::format("PSU {}", i + 1),
                            fmt::format("{}{}: {}", i == 0 ? "the board and " : "",
                                        counted(power.feeds[i].cards, "card"), watts(power.feeds[i].load)));
  }
  if (const std::string text = better_tier(plan, rig); !text.empty()) facts.rows.emplace_back("Tier", text);
  return facts;
}

Bars power_budget(const Plan& plan) {
  const Power& power = plan.power;
  const double full = 1.05 * std::max({power.psu, power.wall, power.load, plan.circuit_limit_w});
  const auto against = [full](const char* label, double draw, double limit, const char* of) {
    return Bar{label,
               draw,
               full,
               limit,
               fmt::format("{} of the {} {}", watts(draw), of, watts(limit)),
               draw > limit ? Tone::bad : Tone::good};
  };
  return {"Power budget, with a line at each limit",
          {{"GPUs", power.gpus, full, {}, watts(power.gpus)},
           {"CPU", power.cpu, full, {}, watts(power.cpu)},
           {"The rest", power.rest, full, {}, watts(power.rest)},
           against("All parts", power.load, power.psu, "PSU's"),
           against("At the wall", power.wall, plan.circuit_limit_w, "circuit's")}};
}

Banner banner_of(const Plan& plan) {
  const auto warnings = std::ranges::count(plan.findings, Severity::warning, &Finding::severity);
  if (!plan.is_feasible()) return {Tone::bad, "NOT FEASIBLE", "See the errors under Findings."};
  if (warnings > 0)
    return {Tone::doubtful, "FEASIBLE", fmt::format("See {} under Findings.", counted(warnings, "warning"))};
  return {Tone::good, "FEASIBLE", "No rule that could be applied fails or warns."};
}

Facts sizing_facts(const Plan& plan, const Rig& rig) {
  const auto has = [](const auto& amount, const char* unit) {
    return amount ? fmt::format("; the build has {}{}", *amount, unit) : "";
  };
  const int cards = rig.count(Kind::gpu);
  const auto ram = rig.total(Kind::ram, &Part::gb);
  return {{{"RAM", fmt::format("at least the {:g} GB {}; {:g} GB advised (--ram), {}{}", plan.ram.minimum_gb,
                               plan.ram.why_minimum, plan.ram.recommended_gb, plan.ram.why,
                               ram ? fmt::format("; the build has {:g} GB", *ram) : "")},
           {"Cores", fmt::format("{} x {:g} = {}, with preprocessing {} training{}", counted(cards, "card"),
                                 static_cast<double>(plan.cores_needed) / cards, plan.cores_needed,
                                 plan.conditions.work.preprocessing ? "during" : "before",
                                 has(rig.total(Kind::cpu, &Part::cores), ""))},
           {"Lanes",
            fmt::format(
                "{} x {:g} = {:g}{}{}", counted(cards, "card"), constants().lanes_per_gpu,
                cards * constants().lanes_per_gpu, has(rig.total(Kind::cpu, &Part::lanes), ""),
                plan.lanes_per_gpu ? fmt::format(", and the narrowest card slot is x{}", *plan.lanes_per_gpu) : "")}}};
}

const char* noise_of(const Rig& rig) {
  const Cooler cooler = rig.one(Kind::gpu)->cooler.value_or(Cooler::open_air);
  if (cooler == Cooler::passive) return "server fans, too loud for a room with people";
  if (cooler == Cooler::water) return "the quietest kind of card";
  if (cooler == Cooler::blower) return "blowers are loud under load; keep it away from desks";
  return rig.count(Kind::gpu) > 2 || rig.has_case(CaseStyle::open_frame) ? "many fans, plainly heard across a room"
                                                                         : "bearable beside a desk";
}

std::string slowdown_text(const Plan& plan) {
  const Cooling& cooling = plan.cooling;
  if (cooling.measured)
    return format_percent(cooling.most_slowdown, 1) + (plan.simulated ? ", simulated" : ", measured");
  return (cooling.most_slowdown == 0 ? "none expected"
                                     : fmt::format("{} to {}", format_percent(cooling.least_slowdown),
                                                   format_percent(cooling.most_slowdown))) +
         ", from builders' experience and not from controlled measurements";
}

void add_cooling(const Plan& plan, const Rig& rig, Document& document) {
  const Cooling& cooling = plan.cooling;
  Facts facts{{{"Risk", fmt::format("{}: {}", name_of(cooling.risk), cooling.why)},
               {"Slowdown", slowdown_text(plan)},
               {"Heat", fmt::format("{} ({} BTU/h) into the room", watts(plan.power.wall),
                                    format_number(plan.power.wall * kBtuPerWattHour))},
               {"Noise", noise_of(rig)}}};
  for (const CoolingOption& option : plan.cooling_options) {
    const std::string price = !option.price ? ""
                              : option.price == 0.0
                                  ? " (free)"
                                  : fmt::format(" (about {} {})", price_text(std::abs(*option.price), plan),
                                                *option.price > 0 ? "more" : "less");
    facts.rows.emplace_back("Or: " + lower(option.name), option.effect + price);
  }
  document.add(Heading{"Cooling"});
  document.add(std::move(facts));
}

void add_alternatives(const Plan& plan, Document& document) {
  // Those of a plan that is not feasible stand in the summary.
  if (plan.alternatives.empty() || !plan.is_feasible()) return;
  Facts facts;
  for (const Alternative& other : plan.alternatives) {
    facts.rows.emplace_back(heading_of(other), alternative_text(other, plan));
  }
  document.add(Heading{"Alternatives"});
  document.add(std::move(facts));
}

void add_findings(const Plan& plan, Document& document) {
  document.add(Heading{"Findings"});
  if (!plan.findings.empty()) document.add(FindingList{plan.findings});
  Facts answers;
  for (const Answer answer : {Answer::fail, Answer::warn, Answer::unknown, Answer::pass}) {
    std::vector<std::string> rules;
    for (const RuleAnswer& rule : plan.rules) {
      if (rule.answer == answer) rules.push_back(rule.rule);
    }
    if (!rules.empty())
      answers.rows.emplace_back("Rules that " + (answer == Answer::unknown ? "cannot tell" : name_of(answer)),
                                join(rules));
  }
  document.add(std::move(answers));
}

/// A parts list that `check` reads back.
Records part_records(const Plan& plan) {
  Records records{{"kind", "name", "count", "price", "currency", "price_date", "source", "owned", "watts", "gb",
                   "power_cap_w", "free_slots_between", "circuit", "simulated"}};
  for (const Part& part : plan.build.parts) {
    const bool gpu = part.kind == Kind::gpu;
    records.rows.push_back({name_of(part.kind), part.name, int64_t{part.count}, cell_or_empty(part.unit_price),
                            plan.conditions.currency->code, cell_or_empty(part.price_date), cell_or_empty(part.source),
                            part.owned, cell_or_empty(part.watts), cell_or_empty(part.gb),
                            cell_or_empty(part.power_cap_w), gpu ? Scalar(int64_t{plan.build.free_slots_between}) : "",
                            plan.conditions.circuit.name(), plan.simulated});
  }
  return records;
}

}  // namespace

Document plan_view(const Plan& plan, const Settings& settings) {
  const BuildRig rig(plan.build);
  const bool has_cards = !rig[Kind::gpu].empty();
  Document document{plan.title};
  plan.is_feasible() ? document.add_to_page(banner_of(plan)) : document.add(banner_of(plan));
  if (plan.simulated) document.add(Paragraph{kSimulatedNotice, true});

  document.add(summary(plan));
  add_layouts(plan, document);
  add_parts(plan, document);
  if (plan.changes) {
    document.add(Heading{"What else must change"});
    document.add(List{plan.changes->empty()
                          ? std::vector<std::string>{plan.is_feasible() ? "None of the parts that are known."
                                                                        : "No change of parts is enough."}
                          : *plan.changes});
  }
  add_findings(plan, document);
  document.add(Heading{"Power"});
  document.add_to_page(power_budget(plan));
  document.add(power_facts(plan, rig));
  if (has_cards) {
    document.add(Heading{"RAM, cores and lanes"});
    document.add(sizing_facts(plan, rig));
    if (!plan.slot_diagram.empty()) document.add(Diagram{plan.slot_diagram});
    add_cooling(plan, rig, document);
    add_workload(plan.conditions.work, plan.estimate, plan.simulated, *plan.conditions.currency, document);
    add_scaling(plan.conditions.work, plan.estimate.setup, plan.shows_scaling, document);
  }
  document.add(Heading{"Money"});
  add_cost(plan.cost, *plan.conditions.currency, document);
  const bool whole = std::ranges::none_of(std::array{Kind::cpu, Kind::motherboard, Kind::ram, Kind::psu},
                                          [&](Kind kind) { return rig[kind].empty(); });
  if (plan.cost.break_even && !whole)
    document.add(Paragraph{"The price is that of the listed parts alone, which do not make a whole machine."});
  add_alternatives(plan, document);
  document.add(Heading{"Assumptions"});
  document.add(List{plan.assumptions});
  document.records = part_records(plan);
  document.json = plan_json(plan, settings);
  return document;
}

}  // namespace planner
