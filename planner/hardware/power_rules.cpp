#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/hardware/power.h"
#include "planner/hardware/rules.h"
#include "planner/hardware/setup.h"

namespace planner {
namespace {

void require_known_draw(const Rig& rig, Verdict& verdict) {
  if (!rig[Kind::gpu].empty() && !rig.total(Kind::gpu, &Part::watts)) verdict.lacks(rig, Kind::gpu, "watts");
  if (!rig.total(Kind::cpu, &Part::watts)) verdict.lacks(rig, Kind::cpu, "watts");
}

void judge_psu_size(const Rig& rig, const Conditions& conditions, Verdict& verdict) {
  const Power power = power_of(rig, conditions.circuit);
  if (power.psu_advised) return verdict.lacks(rig, Kind::psu, "watts");
  require_known_draw(rig, verdict);
  const int volts = conditions.circuit.volts;
  for (const Item& unit : rig[Kind::psu]) {
    if (psu_rating(*unit.part, conditions.circuit) > 0) continue;
    return verdict.fail("psu_undersized",
                        verdict.text("The {} needs {:.0f} V or more, and the circuit gives {} V.", unit->name,
                                     unit->min_volts.value_or(0), volts),
                        "Use a PSU that runs at this voltage, or a circuit of the higher one.");
  }
  for (const Feed& feed : power.feeds) {
    if (feed.load <= feed.rating || power.psu < power.load) continue;
    return verdict.fail(
        "psu_undersized",
        verdict.text("With each card on one PSU, a unit of {:.0f} W has to give {:.0f} W.", feed.rating, feed.load),
        "Use larger units, or cap the cards' power.");
  }
  if (power.psu >= power.rule_of_thumb) return;
  const bool derated = power.psu < rig.total(Kind::psu, &Part::watts);
  const std::string remedy = verdict.text("Use {:.0f} W or more, or cap the cards' power.", advised_psu_watts(power));
  const std::string figures = verdict.text("The parts draw {:.0f} W, and the PSU gives {:.0f} W{}", power.load,
                                           power.psu, derated ? verdict.text(" at {} V", volts) : "");
  if (power.psu < power.load) return verdict.fail("psu_undersized", verdict.text("{}.", figures), remedy);
  verdict.warn("psu_undersized", verdict.text("{}, which leaves under 10% in hand.", figures), remedy);
}

/// What the units ride out together. `generation` stands in for any that do not state theirs.
double tolerated_watts(const Rig& rig, const Circuit& circuit, const Spike& spike, double generation) {
  double watts = 0;
  for (const Item& unit : rig[Kind::psu]) {
    const double share = unit->atx.value_or(generation) < 3 ? spike.atx2
                         : unit->plugs_16pin == 0           ? spike.atx3_without_16pin
                                                            : spike.atx3;
    watts += psu_rating(*unit.part, circuit) * unit.count * share;
  }
  return watts;
}

/// Cards that train together spike together. A power cap acts too slowly to stop it.
void judge_transients(const Rig& rig, const Conditions& conditions, Verdict& verdict) {
  const Power power = power_of(rig, conditions.circuit);
  if (power.psu_advised) return verdict.lacks(rig, Kind::psu, "watts");
  if (power.psu <= 0)
    return verdict.unknown(verdict.text("the PSU does not run at this voltage"), "Use one that does.");
  bool depends_on_generation = false;
  for (const Spike& spike : constants().spikes) {
    const double peak = power.gpus_uncapped * spike.card_share + power.cpu + power.rest;
    const double tolerated = tolerated_watts(rig, conditions.circuit, spike, 3);
    if (peak > tolerated) {
      return verdict.warn(
          "psu_transient",
          verdict.text("Spikes of an estimated {:.0f} W for {:.0f} ms may trip the PSU, which rides "
                       "out about {:.0f} W. A power cap does not remove them.",
                       peak, spike.milliseconds, tolerated),
          verdict.text(
              "Use {}a larger unit, or two. Locking the clocks lower with nvidia-smi -lgc also softens spikes.",
              rig.one(Kind::psu)->atx >= 3.0 ? "" : "an ATX 3 unit, "));
    }
    depends_on_generation = depends_on_generation || peak > tolerated_watts(rig, conditions.circuit, spike, 2);
  }
  if (depends_on_generation) {
    verdict.unknown(verdict.text("an ATX 3 PSU of this size rides out the cards' spikes, and an older one may trip"),
                    "Give \"atx\": 2 or 3 for the PSU.");
  }
}

int known_plugs(const Rig& rig, Kind kind, std::optional<int> Part::* plugs) {
  int count = 0;
  for (const Item& item : rig[kind]) count += (item.part->*plugs).value_or(0) * item.count;
  return count;
}

int board_eps_plugs(const Rig& rig) { return std::max(1, known_plugs(rig, Kind::motherboard, &Part::plugs_eps)); }

void judge_pcie_plugs(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  // A card with an EPS socket takes a spare EPS plug, or else two 8-pin plugs through its adapter.
  const int spare_eps = std::max(0, known_plugs(rig, Kind::psu, &Part::plugs_eps) - board_eps_plugs(rig));
  const int eps_adapters = std::max(0, known_plugs(rig, Kind::gpu, &Part::plugs_eps) - spare_eps);
  int needed = known_plugs(rig, Kind::gpu, &Part::plugs_8pin) + 2 * eps_adapters +
               known_plugs(rig, Kind::motherboard, &Part::plugs_8pin);
  double most_watts = 0;
  for (const Item& card : rig[Kind::gpu]) {
    if (!card->plugs_8pin && !card->plugs_16pin) verdict.lacks(rig, Kind::gpu, "plugs_8pin");
    if (card->plugs_16pin > 0)
      most_watts = std::max(most_watts, card->watts.value_or(0) / card->plugs_16pin.value_or(1));
  }
  const int wide = known_plugs(rig, Kind::gpu, &Part::plugs_16pin);
  const int adapted = std::max(0, wide - known_plugs(rig, Kind::psu, &Part::plugs_16pin));
  if (needed + adapted == 0) return;
  const auto available = rig.total(Kind::psu, &Part::plugs_8pin);
  if (!available) return verdict.lacks(rig, Kind::psu, "plugs_8pin");
  // An adapter takes an 8-pin plug for every 150 W, and never fewer than two.
  const int per_adapter = rig.one(Kind::psu)->outputs_per_16pin.value_or(
      std::max(2, static_cast<int>(std::ceil(most_watts / constants().watts_per_8pin))));
  const int without_adapters = needed;
  needed += adapted * per_adapter;
  if (needed <= *available) {
    if (adapted > 0) {
      verdict.note(
          "psu_adapters",
          verdict.text("The PSU lacks a 16-pin cable for {} of the cards. Each takes {} of its 8-pin outputs instead.",
                       adapted, per_adapter),
          "Order the PSU maker's cable or use the card's adapter, with a separate cable to each plug.");
    }
    return;
  }
  if (without_adapters <= *available && !rig.total(Kind::psu, &Part::plugs_16pin))
    return verdict.lacks(rig, Kind::psu, "plugs_16pin");
  const int for_board = known_plugs(rig, Kind::motherboard, &Part::plugs_8pin);
  verdict.fail("psu_connectors",
               verdict.text("The build takes {} PCIe 8-pin plugs ({} for cards, {} for 16-pin adapters, {} for the "
                            "board), and the PSU has {}.",
                            needed, without_adapters - for_board, adapted * per_adapter, for_board, *available),
               "Use a PSU with more outputs, or a second one. Do not split a cable between two plugs.");
}

void judge_eps_plugs(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  verdict.need(rig, Kind::motherboard, &Part::plugs_eps, "plugs_eps");
  const auto available = rig.total(Kind::psu, &Part::plugs_eps);
  if (!available) return verdict.lacks(rig, Kind::psu, "plugs_eps");
  const int needed = board_eps_plugs(rig);
  if (needed <= *available) return;
  verdict.fail("psu_connectors",
               verdict.text("The motherboard takes {} EPS (CPU) plugs, and the PSU has {}.", needed, *available),
               "Use a PSU with more EPS outputs. A PCIe 8-pin plug looks alike and is wired differently.");
}

void judge_circuit(const Rig& rig, const Conditions& conditions, Verdict& verdict) {
  const Circuit& circuit = conditions.circuit;
  require_known_draw(rig, verdict);
  const Power power = power_of(rig, circuit);
  for (const Item& card : rig[Kind::gpu]) {
    const double least = least_cap(*card.part);
    if (card->power_cap_w.value_or(least) >= least) continue;
    verdict.warn("power_cap_too_low",
                 verdict.text("A cap of {:.0f} W is below the estimated {:.0f} W that the card accepts, so it may draw "
                              "more than is counted here.",
                              card->power_cap_w.value_or(0), least),
                 "See Min Power Limit in `nvidia-smi -q -d POWER`, and give it as \"min_power_w\".");
  }
  const Circuit used = reachable_circuits(rig, circuit);
  if (!power.overloads_circuit) return;
  std::string remedy = "No power cap that the cards accept is enough. ";
  if (const auto cap = verdict.has_words() ? cap_for_circuit(rig, circuit) : std::nullopt) {
    remedy =
        verdict.text("Cap each card at {0:.0f} W with `sudo nvidia-smi -pl {0:.0f}` after every boot{1}. Or: ", *cap,
                     describe_loss(loss_under_cap(rig, conditions, *cap)));
  }
  remedy += used.count < circuit.count ? "Use a PSU for each circuit."
                                       : "Use a stronger circuit, two PSUs on separate circuits, or fewer cards.";
  verdict.fail("circuit_overload",
               verdict.text("The machine draws {:.0f} W {}{}, and {}v{}a carries {:.0f} W for hours on end.",
                            power.busiest_circuit, used.count > 1 ? "from its busiest circuit" : "at the wall",
                            power.gpus < power.gpus_uncapped ? " with the cards capped" : "", used.volts, used.amps,
                            used.continuous_w() / used.count),
               remedy);
}

}  // namespace

std::vector<Rule> power_rules() {
  using enum Kind;
  const std::vector<Kind> all{gpu, cpu, motherboard, ram, storage, psu, cooler, computer_case, other};
  return {{"PSU size", all, judge_psu_size},
          {"power spikes", all, judge_transients},
          {"PCIe power plugs", {gpu, motherboard, psu}, judge_pcie_plugs},
          {"EPS power plugs", {motherboard, psu}, judge_eps_plugs},
          {"wall circuit", all, judge_circuit}};
}

}  // namespace planner
