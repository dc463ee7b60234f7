#include "planner/hardware/power.h"

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"

namespace planner {
namespace {

constexpr double kPsuStep = 50;

double stated_watts(const Hardware& hardware, std::initializer_list<Kind> kinds) {
  double watts = 0;
  for (const Kind kind : kinds) {
    for (const Item& item : hardware[kind]) watts += item->watts.value_or(0) * item.count;
  }
  return watts;
}

/// Assigns each card to the PSU that has the lowest relative load with it.
std::vector<PsuLoad> assign_cards_to_psus(const Hardware& hardware, const Circuit& circuit, double base_load) {
  std::vector<PsuLoad> psus;
  for (const Item& unit : hardware[Kind::psu]) {
    const PsuLoad unloaded{.rating = std::max(psu_rating(*unit.part, circuit), 1.0)};
    psus.insert(psus.end(), static_cast<size_t>(unit.count), unloaded);
  }
  psus.front().load = base_load;
  for (const Item& card : hardware[Kind::gpu]) {
    const double watts = card_watts(*card.part, hardware.power_cap_w);
    const auto load_share_with_card = [watts](const PsuLoad& psu) { return (psu.load + watts) / psu.rating; };
    for (int i = 0; i < card.count; ++i) {
      PsuLoad& least_loaded = *std::ranges::min_element(psus, {}, load_share_with_card);
      least_loaded.load += watts;
      ++least_loaded.cards;
    }
  }
  return psus;
}

/// Spreads the PSUs over the circuits, the most loaded first, and returns the highest DC load on one circuit.
double highest_circuit_load(std::vector<PsuLoad> psus, int circuits) {
  std::ranges::stable_sort(psus, std::greater(), &PsuLoad::load);
  std::vector<double> loads(static_cast<size_t>(circuits));
  for (const PsuLoad& psu : psus) *std::ranges::min_element(loads) += psu.load;
  return std::ranges::max(loads);
}

double busiest_circuit_watts(const Hardware& hardware, const Circuit& circuit, const Power& power) {
  // A build that lists no PSU could still get one for each circuit.
  if (hardware[Kind::psu].empty()) return power.wall / circuit.count;
  if (circuit.count == 1 || power.psu_loads.empty()) return power.wall;
  return highest_circuit_load(power.psu_loads, circuit.count) / power.efficiency;
}

bool has_desktop_socket(const Part& cpu) {
  return cpu.socket &&
         lists_standard({"AM4", "AM5", "LGA1150", "LGA1151", "LGA1200", "LGA1700", "LGA1851"}, *cpu.socket);
}

double assumed_watts(const Hardware& hardware) {
  double watts = 0;
  for (const Item& card : hardware[Kind::gpu]) {
    if (!card->watts && !card->power_cap_w) watts += card_watts(*card.part, hardware.power_cap_w) * card.count;
  }
  for (const Item& cpu : hardware[Kind::cpu]) {
    if (!cpu->watts) watts += peak_watts(*cpu.part) * cpu.count;
  }
  return watts;
}

double psu_efficiency(const Part& psu, const Circuit& circuit, double load_share) {
  if (psu.efficiency) return *psu.efficiency;
  return tier_efficiency(psu.tier.value_or(PsuTier::gold), circuit, load_share);
}

}  // namespace

double peak_watts(const Part& part) {
  if (part.watts) return *part.watts;
  if (part.kind == Kind::gpu) return part.power_cap_w.value_or(constants().unknown_gpu_w);
  if (part.kind != Kind::cpu) return 0;
  return has_desktop_socket(part) ? constants().unknown_desktop_cpu_w : constants().unknown_cpu_w;
}

double cpu_watts(const Hardware& hardware) {
  double watts = 0;
  for (const Item& cpu : hardware[Kind::cpu]) watts += peak_watts(*cpu.part) * cpu.count;
  return watts;
}

double card_watts(const Part& card, std::optional<double> cap) {
  const double own = std::min(peak_watts(card), card.power_cap_w.value_or(INFINITY));
  return std::min(own, cap.value_or(INFINITY));
}

double advised_psu_watts(const Power& power) { return std::ceil(power.load_with_margin / kPsuStep) * kPsuStep; }

double psu_rating(const Part& psu, const Circuit& circuit) {
  if (psu.min_volts && circuit.volts < *psu.min_volts) return 0;
  if (circuit.volts < 115 && psu.watts_below_115v) return *psu.watts_below_115v;
  return psu.watts.value_or(0);
}

double tier_efficiency(PsuTier tier, const Circuit& circuit, double load_share) {
  for (const TierCurve& curve : constants().tiers) {
    if (curve.tier != tier || curve.high_voltage != (circuit.volts >= 200)) continue;
    const double share = std::clamp(load_share, 0.2, 1.0);
    if (share < 0.5) return std::lerp(curve.at_20, curve.at_50, (share - 0.2) / 0.3);
    return std::lerp(curve.at_50, curve.at_100, (share - 0.5) / 0.5);
  }
  throw reports::InputError("power.json: the tier " + reports::name_of(tier) + " is missing. Add it to the file.");
}

double efficiency_of(const Hardware& hardware, const Circuit& circuit, double load_share) {
  double output = 0;
  double input = 0;
  for (const Item& unit : hardware[Kind::psu]) {
    const double weight = unit->watts.value_or(1) * unit.count;
    output += weight;
    input += weight / psu_efficiency(*unit.part, circuit, load_share);
  }
  if (output > 0) return output / input;
  return tier_efficiency(PsuTier::gold, circuit, load_share);
}

double rest_watts(const Hardware& hardware) {
  const double platform_watts =
      stated_watts(hardware, {Kind::motherboard, Kind::ram, Kind::storage, Kind::cooler, Kind::computer_case});
  return std::max(constants().rest_w, platform_watts) + hardware.known_total(Kind::other, &Part::watts);
}

Power power_of(const Hardware& hardware, const Circuit& circuit) {
  Power power;
  for (const Item& card : hardware[Kind::gpu]) {
    power.gpus += card_watts(*card.part, hardware.power_cap_w) * card.count;
    power.gpus_uncapped += peak_watts(*card.part) * card.count;
  }
  power.cpu = cpu_watts(hardware);
  power.assumed = assumed_watts(hardware);
  power.rest = rest_watts(hardware);
  power.load = power.gpus + power.cpu + power.rest;
  // Rounding keeps 1,250 x 1.1 from coming out just above 1,375.
  power.load_with_margin = std::round(power.load * constants().psu_margin * 1e6) / 1e6;
  power.psu_advised = !hardware.total(Kind::psu, &Part::watts);
  for (const Item& unit : hardware[Kind::psu]) power.psu += psu_rating(*unit.part, circuit) * unit.count;
  if (power.psu_advised) power.psu = advised_psu_watts(power);
  const double load_share = power.psu > 0 ? power.load / power.psu : 1;
  power.efficiency = efficiency_of(hardware, circuit, load_share);
  power.wall = power.load / power.efficiency;
  if (hardware.count(Kind::psu) > 1) power.psu_loads = assign_cards_to_psus(hardware, circuit, power.cpu + power.rest);
  power.busiest_circuit = busiest_circuit_watts(hardware, circuit, power);
  power.overloads_circuit = power.busiest_circuit > circuit.continuous_w() / circuit.count;
  return power;
}

Circuit reachable_circuits(const Hardware& hardware, Circuit circuit) {
  if (!hardware[Kind::psu].empty()) circuit.count = std::min(circuit.count, hardware.count(Kind::psu));
  return circuit;
}

double min_power_cap(const Part& card) {
  return card.min_power_w.value_or(peak_watts(card) * constants().least_cap_share);
}

double min_power_cap(const Hardware& hardware) {
  double cap = 1;
  for (const Item& card : hardware[Kind::gpu]) cap = std::max(cap, min_power_cap(*card.part));
  return std::ceil(cap);
}

std::optional<double> cap_for_circuit(Hardware hardware, const Circuit& circuit) {
  const double limit_w = circuit.continuous_w() / circuit.count;
  const double cards = std::max(hardware.count(Kind::gpu), 1);
  const double lowest = min_power_cap(hardware);
  // The answer is between these two. It starts below the lowest cap, which stands for none that fits.
  double low = lowest - 1;
  double high = lowest;
  for (const Item& card : hardware[Kind::gpu]) high = std::max(high, std::ceil(card_watts(*card.part, std::nullopt)));
  double guess = high;
  while (low < high) {
    const double cap = std::clamp(guess, low + 1, high);
    hardware.power_cap_w = cap;
    const Power power = power_of(hardware, circuit);
    if (power.overloads_circuit) {
      high = cap - 1;
    } else {
      low = cap;
    }
    // Sharing the spare watts among the cards finds the cap in far fewer steps than bisection.
    guess = cap + std::floor((limit_w - power.busiest_circuit) * power.efficiency / cards);
  }
  if (low < lowest) return std::nullopt;
  return low;
}

}  // namespace planner
