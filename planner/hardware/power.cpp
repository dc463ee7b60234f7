#include "planner/hardware/power.h"

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"

namespace planner {
namespace {

constexpr double kPsuStep = 50;

double stated_watts(const Rig& rig, std::initializer_list<Kind> kinds) {
  double watts = 0;
  for (const Kind kind : kinds) {
    for (const Item& item : rig[kind]) watts += item->watts.value_or(0) * item.count;
  }
  return watts;
}

/// Gives each card to the unit that it leaves least loaded.
std::vector<Feed> share_out(const Rig& rig, const Circuit& circuit, double base_load) {
  std::vector<Feed> feeds;
  for (const Item& unit : rig[Kind::psu])
    feeds.insert(feeds.end(), static_cast<size_t>(unit.count), {std::max(psu_rating(*unit.part, circuit), 1.0)});
  feeds.front().load = base_load;
  for (const Item& card : rig[Kind::gpu]) {
    const double watts = card_watts(*card.part, rig.power_cap_w);
    for (int i = 0; i < card.count; ++i) {
      Feed& feed =
          *std::ranges::min_element(feeds, {}, [watts](const Feed& of) { return (of.load + watts) / of.rating; });
      feed.load += watts;
      ++feed.cards;
    }
  }
  return feeds;
}

/// Plugs the units in, the most loaded first, and returns the load of the fullest circuit.
double fullest_circuit(std::vector<Feed> feeds, int circuits) {
  std::ranges::sort(feeds, std::greater(), &Feed::load);
  std::vector<double> loads(static_cast<size_t>(circuits));
  for (const Feed& feed : feeds) *std::ranges::min_element(loads) += feed.load;
  return std::ranges::max(loads);
}

}  // namespace

double card_watts(const Part& card, std::optional<double> cap) {
  const double own = std::min(card.watts.value_or(card.power_cap_w.value_or(0)), card.power_cap_w.value_or(INFINITY));
  return std::min(own, cap.value_or(INFINITY));
}

double advised_psu_watts(const Power& power) { return std::ceil(power.rule_of_thumb / kPsuStep) * kPsuStep; }

double psu_rating(const Part& psu, const Circuit& circuit) {
  if (psu.min_volts && circuit.volts < *psu.min_volts) return 0;
  return circuit.volts < 115 && psu.watts_below_115v ? *psu.watts_below_115v : psu.watts.value_or(0);
}

double tier_efficiency(Tier tier, const Circuit& circuit, double load_share) {
  for (const TierCurve& curve : constants().tiers) {
    if (curve.tier != tier || curve.high_voltage != (circuit.volts >= 200)) continue;
    const double share = std::clamp(load_share, 0.2, 1.0);
    return share < 0.5 ? std::lerp(curve.at_20, curve.at_50, (share - 0.2) / 0.3)
                       : std::lerp(curve.at_50, curve.at_100, (share - 0.5) / 0.5);
  }
  throw reports::InputError("power.json: the tier " + reports::name_of(tier) + " is missing. Add it to the file.");
}

double efficiency_of(const Rig& rig, const Circuit& circuit, double load_share) {
  double output = 0;
  double input = 0;
  for (const Item& unit : rig[Kind::psu]) {
    const double weight = unit->watts.value_or(1) * unit.count;
    output += weight;
    input += weight / (unit->efficiency ? *unit->efficiency
                                        : tier_efficiency(unit->tier.value_or(Tier::gold), circuit, load_share));
  }
  return output > 0 ? output / input : tier_efficiency(Tier::gold, circuit, load_share);
}

Power power_of(const Rig& rig, const Circuit& circuit) {
  Power power;
  for (const Item& card : rig[Kind::gpu]) {
    power.gpus += card_watts(*card.part, rig.power_cap_w) * card.count;
    power.gpus_uncapped += card->watts.value_or(card->power_cap_w.value_or(0)) * card.count;
  }
  power.cpu = stated_watts(rig, {Kind::cpu});
  power.rest =
      std::max(constants().rest_w,
               stated_watts(rig, {Kind::motherboard, Kind::ram, Kind::storage, Kind::cooler, Kind::computer_case})) +
      stated_watts(rig, {Kind::other});
  power.load = power.gpus + power.cpu + power.rest;
  // Rounding keeps 1,250 x 1.1 from coming out a hair above 1,375.
  power.rule_of_thumb = std::round(power.load * constants().psu_margin * 1e6) / 1e6;
  power.psu_advised = !rig.total(Kind::psu, &Part::watts);
  for (const Item& unit : rig[Kind::psu]) power.psu += psu_rating(*unit.part, circuit) * unit.count;
  if (power.psu_advised) power.psu = advised_psu_watts(power);
  power.efficiency = efficiency_of(rig, circuit, power.psu > 0 ? power.load / power.psu : 1);
  power.wall = power.busiest_circuit = power.load / power.efficiency;
  if (rig.count(Kind::psu) > 1) power.feeds = share_out(rig, circuit, power.cpu + power.rest);
  if (circuit.count > 1 && !power.feeds.empty())
    power.busiest_circuit = fullest_circuit(power.feeds, circuit.count) / power.efficiency;
  // A build that lists no PSU may yet get one for each circuit.
  if (rig[Kind::psu].empty()) power.busiest_circuit /= circuit.count;
  power.overloads_circuit = power.busiest_circuit > circuit.continuous_w() / circuit.count;
  return power;
}

Circuit reachable_circuits(const Rig& rig, Circuit circuit) {
  if (!rig[Kind::psu].empty()) circuit.count = std::min(circuit.count, rig.count(Kind::psu));
  return circuit;
}

double least_cap(const Part& card) {
  return card.min_power_w.value_or(card.watts.value_or(0) * constants().least_cap_share);
}

double least_cap(const Rig& rig) {
  double least = 1;
  for (const Item& card : rig[Kind::gpu]) least = std::max(least, least_cap(*card.part));
  return std::ceil(least);
}

std::optional<double> cap_for_circuit(Rig rig, const Circuit& circuit) {
  const auto fits = [&](double cap) {
    rig.power_cap_w = cap;
    return !power_of(rig, circuit).overloads_circuit;
  };
  double low = least_cap(rig);
  if (!fits(low)) return std::nullopt;
  double high = low;
  for (const Item& card : rig[Kind::gpu]) high = std::max(high, std::ceil(card_watts(*card.part, std::nullopt)));
  while (low < high) {
    const double middle = std::ceil((low + high) / 2);
    fits(middle) ? low = middle : high = middle - 1;
  }
  return low;
}

}  // namespace planner
