#include "planner/hardware/cooling.h"

#include <algorithm>

#include "planner/catalog/constants.h"
#include "planner/hardware/power.h"
#include "reports/support/thresholds.h"

namespace planner {
namespace {

Cooling low_risk(const char* why) { return {.risk = CoolingRisk::low, .why = why}; }

Cooling medium_risk(double max_loss, const char* why) {
  return {.risk = CoolingRisk::medium, .max_slowdown = max_loss, .why = why};
}

Cooling high_risk(double min_loss, double max_loss, const char* why) {
  return {.risk = CoolingRisk::high, .min_slowdown = min_loss, .max_slowdown = max_loss, .why = why};
}

constexpr const char* kHasFreeSlot = "each card has a free slot next to its air intake";

Cooling passive_cooling(const Hardware& hardware) {
  if (hardware.has_case(CaseStyle::server)) return low_risk("the chassis drives air through the cards");
  return high_risk(constants().stacked_most, 1, "passive cards have no fan, and overheat without a server's airflow");
}

/// For several cards in a closed case.
Cooling blower_cooling(const Part& card, const Hardware& hardware) {
  if (hardware.free_slots_between > 0) return low_risk(kHasFreeSlot);
  const bool is_low_power = card_watts(card, hardware.power_cap_w) <= constants().small_card_w;
  const double max_loss = is_low_power ? constants().small_blower_most : constants().blower_most;
  return medium_risk(max_loss, "blowers side by side push their heat out, but draw air through narrow gaps");
}

/// For several cards in a closed case.
Cooling open_air_cooling(const Hardware& hardware) {
  const Constants& assumed = constants();
  const bool has_gaps = hardware.free_slots_between > 0;
  const bool is_pair = hardware.count(Kind::gpu) == 2;
  if (has_gaps && is_pair) return low_risk(kHasFreeSlot);
  if (has_gaps) return medium_risk(assumed.crowded_most, "open-air cards have gaps, but all vent into the same case");
  if (is_pair) return medium_risk(assumed.crowded_most, "one open-air card takes in the other's hot air");
  return high_risk(assumed.stacked_least, assumed.stacked_most,
                   "open-air cards side by side take in each other's hot air");
}

Cooling cooling_of_card(const Part& card, const Hardware& hardware) {
  const Cooler cooler = card.cooler.value_or(Cooler::open_air);
  if (cooler == Cooler::water) return low_risk("water carries the heat out of the case");
  if (cooler == Cooler::passive) return passive_cooling(hardware);
  if (hardware.count(Kind::gpu) == 1) return low_risk("one card has the case to itself");
  if (hardware.has_case(CaseStyle::open_frame)) return low_risk("the cards hang apart in open air");
  if (cooler == Cooler::blower) return blower_cooling(card, hardware);
  return open_air_cooling(hardware);
}

Cooling estimated_cooling(const Hardware& hardware, double room_c) {
  const Items cards = hardware[Kind::gpu];
  if (cards.empty()) return low_risk("there is no GPU");
  Cooling worst = cooling_of_card(*cards.front().part, hardware);
  for (const Item& card : cards.subspan(1)) {
    const Cooling other = cooling_of_card(*card.part, hardware);
    if (other.max_slowdown > worst.max_slowdown) worst = other;
  }
  if (room_c >= constants().warm_room_c) {
    worst.risk = worst.risk == CoolingRisk::low ? CoolingRisk::medium : CoolingRisk::high;
    worst.max_slowdown = std::min(1.0, worst.max_slowdown + constants().warm_room_slowdown);
  }
  return worst;
}

/// A soak test of more cards than the build has does not apply, because fewer cards may well stay cooler.
bool soak_applies(const std::optional<MeasuredRates>& measured, const Hardware& hardware) {
  if (!measured || measured->soaked_cards == 0 || hardware.count(Kind::gpu) < measured->soaked_cards) return false;
  return std::ranges::all_of(hardware[Kind::gpu], [&](const Item& card) { return applies_to(measured, *card.part); });
}

CoolingRisk risk_of(double slowdown) {
  if (slowdown < reports::threshold("soak_slowdown_note")) return CoolingRisk::low;
  if (slowdown < reports::threshold("soak_slowdown_warning")) return CoolingRisk::medium;
  return CoolingRisk::high;
}

Cooling measured_cooling(CoolingRisk risk, double slowdown, const char* why) {
  return {.risk = risk, .min_slowdown = slowdown, .max_slowdown = slowdown, .why = why, .measured = true};
}

}  // namespace

Cooling cooling_of(const Hardware& hardware, const OperatingConditions& conditions) {
  Cooling cooling = estimated_cooling(hardware, conditions.room_c);
  if (!soak_applies(conditions.measured, hardware)) return cooling;
  const double slowdown = conditions.measured->slowdown;
  if (hardware.count(Kind::gpu) == conditions.measured->soaked_cards)
    return measured_cooling(risk_of(slowdown), slowdown, "the report's soak measured it");

  cooling.risk = std::max(risk_of(slowdown), cooling.risk);
  if (slowdown >= cooling.max_slowdown && slowdown > 0)
    return measured_cooling(cooling.risk, slowdown, "the report's soak measured it on fewer cards");
  cooling.min_slowdown = std::max(slowdown, cooling.min_slowdown);
  cooling.max_slowdown = std::max(slowdown, cooling.max_slowdown);
  return cooling;
}

}  // namespace planner
