#include "planner/hardware/cooling.h"

#include <algorithm>

#include "planner/catalog/constants.h"
#include "planner/hardware/power.h"
#include "reports/support/thresholds.h"

namespace planner {
namespace {

Cooling cooling_of_card(const Part& card, const Rig& rig) {
  const Constants& known = constants();
  const int cards = rig.count(Kind::gpu);
  const bool gap = rig.free_slots_between > 0;
  const Cooler cooler = card.cooler.value_or(Cooler::open_air);
  if (cooler == Cooler::water) return {Risk::low, 0, 0, "water carries the heat out of the case"};
  if (cooler == Cooler::passive) {
    if (rig.has_case(CaseStyle::server)) return {Risk::low, 0, 0, "the chassis drives air through the cards"};
    return {Risk::high, known.stacked_most, 1, "passive cards have no fan, and overheat without a server's airflow"};
  }
  if (cards == 1) return {Risk::low, 0, 0, "one card has the case to itself"};
  if (rig.has_case(CaseStyle::open_frame)) return {Risk::low, 0, 0, "the cards hang apart in open air"};
  if (gap && (cards == 2 || cooler == Cooler::blower))
    return {Risk::low, 0, 0, "each card has a free slot to breathe through"};
  if (cooler == Cooler::blower) {
    const bool small = card_watts(card, std::nullopt) <= known.small_card_w;
    return {Risk::medium, 0, small ? known.small_blower_most : known.blower_most,
            "blowers side by side push their heat out, but draw air through narrow gaps"};
  }
  if (gap) return {Risk::medium, 0, known.crowded_most, "open-air cards have gaps, but all vent into the same case"};
  if (cards == 2) return {Risk::medium, 0, known.crowded_most, "one open-air card breathes the other's heat"};
  return {Risk::high, known.stacked_least, known.stacked_most, "open-air cards side by side breathe each other's heat"};
}

Cooling estimated_cooling(const Rig& rig, double room_c) {
  Cooling worst{.why = "there is no GPU"};
  bool first = true;
  for (const Item& card : rig[Kind::gpu]) {
    const Cooling own = cooling_of_card(*card.part, rig);
    if (first || own.most_slowdown > worst.most_slowdown) worst = own;
    first = false;
  }
  if (!first && room_c >= constants().warm_room_c) {
    worst.risk = worst.risk == Risk::low ? Risk::medium : Risk::high;
    worst.most_slowdown = std::min(1.0, worst.most_slowdown + constants().warm_room_slowdown);
  }
  return worst;
}

}  // namespace

Cooling cooling_of(const Rig& rig, const Conditions& conditions) {
  Cooling cooling = estimated_cooling(rig, conditions.room_c);
  const auto& soak = conditions.measured;
  const auto was_soaked = [&soak](const Item& card) { return applies_to(soak, *card.part); };
  // Fewer cards than were soaked may well stay cooler.
  if (!soak || soak->soaked_cards == 0 || rig.count(Kind::gpu) < soak->soaked_cards ||
      !std::ranges::all_of(rig[Kind::gpu], was_soaked))
    return cooling;
  const double slowdown = soak->slowdown;
  const Risk risk = slowdown < reports::threshold("soak_slowdown_note")      ? Risk::low
                    : slowdown < reports::threshold("soak_slowdown_warning") ? Risk::medium
                                                                             : Risk::high;
  if (rig.count(Kind::gpu) == soak->soaked_cards)
    return {risk, slowdown, slowdown, "the report's soak measured it", true};
  if (slowdown >= cooling.most_slowdown && slowdown > 0)
    return {std::max(risk, cooling.risk), slowdown, slowdown, "the report's soak measured it on fewer cards", true};
  return {std::max(risk, cooling.risk), std::max(slowdown, cooling.least_slowdown),
          std::max(slowdown, cooling.most_slowdown), cooling.why};
}

}  // namespace planner
