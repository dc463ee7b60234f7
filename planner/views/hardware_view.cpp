#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/views/labels.h"
#include "planner/views/sections.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

constexpr double kBtuPerWattHour = 3.412;

Bars power_budget(const Plan& plan) {
  const Power& power = plan.power;
  const double full_scale = 1.05 * std::max({power.psu, power.wall, power.load, plan.circuit_limit_w});
  const auto bar = [full_scale](const char* label, double draw) {
    return Bar{.label = label, .value = draw, .full = full_scale, .text = watts_text(draw)};
  };
  const auto bar_with_limit = [&bar](const char* label, double draw, const char* supply, double limit) {
    Bar limited = bar(label, draw);
    limited.mark = limit;
    limited.text += fmt::format(" of the {}'s {}", supply, watts_text(limit));
    if (draw > limit) limited.tone = Tone::bad;
    return limited;
  };
  return {"Power budget, with a line at each limit",
          {bar("GPUs", power.gpus), bar("CPU", power.cpu), bar("Other parts", power.rest),
           bar_with_limit("All parts", power.load, "PSU", power.psu),
           bar_with_limit("At the wall", power.wall, "circuit", plan.circuit_limit_w)}};
}

std::string load_text(const Power& power) {
  std::string gpus = watts_text(power.gpus);
  if (power.gpus < power.gpus_uncapped) gpus += fmt::format(" (capped from {})", watts_text(power.gpus_uncapped));
  std::string text = fmt::format("GPUs {} + CPU {} + other parts {} = {}", gpus, watts_text(power.cpu),
                                 watts_text(power.rest), watts_text(power.load));
  if (power.assumed > 0)
    text += fmt::format(", with a high estimate of {} for parts of unknown draw", watts_text(power.assumed));
  return text;
}

std::string psu_size_text(const Power& power) {
  const char* remark = power.psu_advised ? "buy at least" : "the build has";
  return fmt::format("{} x {:g} = {} by rule of thumb; {} {}", watts_text(power.load), constants().psu_margin,
                     watts_text(power.load_with_margin), remark, watts_text(power.psu));
}

std::string efficiency_source(const Part* psu) {
  if (psu != nullptr && psu->efficiency) return "as given";
  if (psu != nullptr && psu->tier) return "the minimum for 80 PLUS " + name_of(*psu->tier) + " at this load";
  return "assuming 80 PLUS gold";
}

/// Whether the PSU's efficiency comes from its 80 PLUS tier, and a higher tier exists.
bool has_higher_tier(const Part* psu) {
  return psu != nullptr && !psu->efficiency && psu->tier && psu->tier != PsuTier::titanium;
}

std::string higher_tier_text(const Plan& plan, PsuTier tier) {
  const Power& power = plan.power;
  const OperatingConditions& conditions = plan.conditions;
  const auto next = static_cast<PsuTier>(static_cast<int>(tier) + 1);
  const double saved_w =
      plan.typical_w * (1 - power.efficiency / tier_efficiency(next, conditions.circuit, power.load / power.psu));
  const double saved_kwh = saved_w * conditions.utilization * 24 * kDaysPerYear * conditions.years / 1000;
  return fmt::format("an 80 PLUS {} PSU would save {} kWh in {} years, so it is worth up to {} more", name_of(next),
                     format_number(saved_kwh), format_short(conditions.years),
                     format_money(saved_kwh * conditions.per_kwh, *conditions.currency));
}

Facts power_facts(const Plan& plan, const Part* psu) {
  const Power& power = plan.power;
  Facts facts{
      {{"Load", load_text(power)},
       {"PSU", psu_size_text(power)},
       {"Wall", fmt::format("{} / {} efficiency ({}) = {}", watts_text(power.load), format_percent(power.efficiency, 1),
                            efficiency_source(psu), watts_text(power.wall))},
       {"Typical",
        watts_text(plan.cost.ownership.watts) + " at the wall on this workload, which sets the cost of electricity"},
       {"Circuit", fmt::format("{} allows a continuous load of {}", plan.conditions.circuit.name(),
                               watts_text(plan.circuit_limit_w))}}};
  for (size_t i = 0; i < power.psu_loads.size(); ++i) {
    std::string powered = counted(power.psu_loads[i].cards, "GPU");
    if (i == 0) powered.insert(0, "the motherboard and ");
    facts.rows.emplace_back(fmt::format("PSU {}", i + 1),
                            fmt::format("{}: {}", powered, watts_text(power.psu_loads[i].load)));
  }
  if (has_higher_tier(psu) && power.psu > 0) facts.rows.emplace_back("Tier", higher_tier_text(plan, *psu->tier));
  return facts;
}

std::string ram_text(const RamAdvice& ram, const Hardware& parts) {
  std::string text = fmt::format("at least the {:g} GB {}; {:g} GB recommended (--ram), {}", ram.minimum_gb,
                                 ram.why_minimum, ram.recommended_gb, ram.why);
  if (const auto gb = parts.total(Kind::ram, &Part::gb)) text += fmt::format("; the build has {:g} GB", *gb);
  return text;
}

std::string cores_text(const Plan& plan, const Hardware& parts) {
  const int gpus = parts.count(Kind::gpu);
  const char* when = plan.conditions.workload.preprocessing ? "during" : "before";
  std::string text = fmt::format("{} x {:g} = {} needed, with preprocessing {} training", counted(gpus, "GPU"),
                                 static_cast<double>(plan.cores_needed) / gpus, plan.cores_needed, when);
  if (const auto cores = parts.total(Kind::cpu, &Part::cores)) text += fmt::format("; the build has {}", *cores);
  return text;
}

std::string lanes_text(const Plan& plan, const Hardware& parts) {
  const int gpus = parts.count(Kind::gpu);
  const double per_gpu = constants().lanes_per_gpu;
  std::string text = fmt::format("{} x {:g} = {:g} recommended", counted(gpus, "GPU"), per_gpu, gpus * per_gpu);
  if (const auto lanes = parts.total(Kind::cpu, &Part::lanes)) text += fmt::format("; the build has {}", *lanes);
  if (plan.lanes_per_gpu) text += fmt::format(", and the narrowest GPU slot is x{}", *plan.lanes_per_gpu);
  return text;
}

void add_sizing(const Plan& plan, const Hardware& parts, Document& document) {
  document.add(Heading{"RAM, CPU cores and PCIe lanes"});
  document.add(Facts{
      {{"RAM", ram_text(plan.ram, parts)}, {"Cores", cores_text(plan, parts)}, {"Lanes", lanes_text(plan, parts)}}});
  if (!plan.slot_diagram.empty()) document.add(Diagram{plan.slot_diagram});
}

const char* noise_text(const Hardware& parts) {
  const Cooler cooler = parts.one(Kind::gpu)->cooler.value_or(Cooler::open_air);
  if (cooler == Cooler::passive) return "server fans, too loud for a room with people";
  if (cooler == Cooler::water) return "water-cooled cards are the quietest kind";
  if (cooler == Cooler::blower) return "blower cards are loud under load; keep the machine away from desks";
  if (parts.count(Kind::gpu) > 2 || parts.has_case(CaseStyle::open_frame)) return "many fans, audible across a room";
  return "tolerable next to a desk";
}

std::string slowdown_text(const Cooling& cooling, bool simulated) {
  if (cooling.measured)
    return fmt::format("{}, {}", format_percent(cooling.max_slowdown, 1), basis_title(cooling.measured, simulated));
  const std::string source = ", based on builders' experience and not on controlled measurements";
  if (cooling.max_slowdown == 0) return "none expected" + source;
  return fmt::format("{} to {}{}", format_percent(cooling.min_slowdown), format_percent(cooling.max_slowdown), source);
}

std::string cooling_option_text(const CoolingOption& option, const Currency& currency) {
  if (!option.price) return option.effect;
  if (*option.price == 0) return option.effect + " (free)";
  const char* direction = *option.price > 0 ? "more" : "less";
  return fmt::format("{} (about {} {})", option.effect, format_money(std::abs(*option.price), currency), direction);
}

void add_cooling(const Plan& plan, const Hardware& parts, Document& document) {
  const Cooling& cooling = plan.cooling;
  Facts facts{{{"Risk", fmt::format("{}: {}", name_of(cooling.risk), cooling.why)},
               {"Slowdown", slowdown_text(cooling, plan.simulated)},
               {"Heat", fmt::format("{} ({} BTU/h) into the room at full load", watts_text(plan.power.wall),
                                    format_number(plan.power.wall * kBtuPerWattHour))},
               {"Noise", noise_text(parts)}}};
  for (const CoolingOption& option : plan.cooling_options)
    facts.rows.emplace_back("Or: " + lower(option.name), cooling_option_text(option, *plan.conditions.currency));
  document.add(Heading{"Cooling"});
  document.add(std::move(facts));
}

}  // namespace

void add_hardware(const Plan& plan, Document& document) {
  const BuildHardware parts(plan.build);
  document.add(Heading{"Power"});
  document.add_html_only(power_budget(plan));
  document.add(power_facts(plan, parts.one(Kind::psu)));
  if (parts[Kind::gpu].empty()) return;
  add_sizing(plan, parts, document);
  add_cooling(plan, parts, document);
}

}  // namespace planner
