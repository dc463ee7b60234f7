// Whether the PSUs and the wall circuit can power the build.

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/hardware/machine_model.h"
#include "planner/hardware/power.h"
#include "planner/hardware/rules.h"

namespace planner {
namespace {

void require_known_draw(const Hardware& hardware, RuleResult& result) {
  if (!hardware[Kind::gpu].empty() && !hardware.total(Kind::gpu, &Part::watts))
    result.missing(hardware, Kind::gpu, "watts");
  if (!hardware.total(Kind::cpu, &Part::watts)) result.missing(hardware, Kind::cpu, "watts");
}

/// Continues a sentence about the load.
std::string assumed_share(const Power& power, const RuleResult& result) {
  if (power.assumed <= 0) return "";
  return result.format(" (with a high estimate of {:.0f} W for parts of unknown draw)", power.assumed);
}

void report_small_psu(const Hardware& hardware, const Circuit& circuit, const Power& power, RuleResult& result) {
  std::string figures = result.format("The parts draw {:.0f} W{}, and the PSU gives {:.0f} W", power.load,
                                      assumed_share(power, result), power.psu);
  const bool is_derated = power.psu < hardware.total(Kind::psu, &Part::watts);
  if (is_derated) figures += result.format(" at {} V", circuit.volts);
  const std::string remedy = result.format("Use {:.0f} W or more, or cap the cards' power.", advised_psu_watts(power));
  if (power.psu < power.load - power.assumed)
    return result.fail("psu_undersized", result.format("{}.", figures), remedy);
  // An estimate on the high side is no proof.
  if (power.psu < power.load) return result.warn("psu_undersized", result.format("{}.", figures), remedy);
  result.warn("psu_undersized", result.format("{}, which leaves less than 10% headroom.", figures), remedy);
}

void check_psu_size(const Hardware& hardware, const OperatingConditions& conditions, RuleResult& result) {
  const Circuit& circuit = conditions.circuit;
  const Power power = power_of(hardware, circuit);
  if (power.psu_advised) return result.missing(hardware, Kind::psu, "watts");
  require_known_draw(hardware, result);
  for (const Item& psu : hardware[Kind::psu]) {
    if (psu_rating(*psu.part, circuit) > 0) continue;
    return result.fail("psu_undersized",
                       result.format("The {} needs {:.0f} V or more, and the circuit gives {} V.", psu->name,
                                     psu->min_volts.value_or(0), circuit.volts),
                       "Use a PSU that runs at this voltage, or a circuit with a higher voltage.");
  }
  // Several PSUs can be large enough together and still overload one, because a card cannot be split between them.
  const bool is_enough_in_total = power.psu >= power.load;
  for (const PsuLoad& psu : power.psu_loads) {
    if (!is_enough_in_total || psu.load - power.assumed <= psu.rating) continue;
    return result.fail(
        "psu_undersized",
        result.format("With each card on one PSU, a unit of {:.0f} W has to give {:.0f} W.", psu.rating, psu.load),
        "Use larger units, or cap the cards' power.");
  }
  if (power.psu < power.load_with_margin) report_small_psu(hardware, circuit, power, result);
}

/// As a multiple of the PSU's rating.
double spike_tolerance(const Part& psu, const Spike& spike, double assumed_atx) {
  if (psu.atx.value_or(assumed_atx) < 3) return spike.atx2;
  if (psu.plugs_16pin == 0) return spike.atx3_without_16pin;
  return spike.atx3;
}

/// The peak that all PSUs tolerate together. `assumed_atx` is the ATX version of any that does not give its own.
double tolerated_watts(const Hardware& hardware, const Circuit& circuit, const Spike& spike, double assumed_atx) {
  double watts = 0;
  for (const Item& psu : hardware[Kind::psu])
    watts += psu_rating(*psu.part, circuit) * psu.count * spike_tolerance(*psu.part, spike, assumed_atx);
  return watts;
}

/// Cards that train together spike together. A power cap acts too slowly to prevent it.
void check_power_spikes(const Hardware& hardware, const OperatingConditions& conditions, RuleResult& result) {
  const Power power = power_of(hardware, conditions.circuit);
  if (power.psu_advised) return result.missing(hardware, Kind::psu, "watts");
  if (power.psu <= 0)
    return result.unknown("a PSU for this voltage", result.format("the PSU does not run at this voltage"),
                          "Use one that does.");
  require_known_draw(hardware, result);
  bool depends_on_atx_version = false;
  for (const Spike& spike : constants().spikes) {
    const double peak = power.gpus_uncapped * spike.card_share + power.cpu + power.rest;
    const double tolerated = tolerated_watts(hardware, conditions.circuit, spike, /*assumed_atx=*/3);
    if (peak > tolerated) {
      const char* newer_unit = hardware.one(Kind::psu)->atx >= 3.0 ? "" : "an ATX 3 unit, ";
      return result.warn(
          "psu_transient",
          result.format(
              "Spikes of an estimated {:.0f} W for {:.0f} ms may trip the PSU, which tolerates about {:.0f} W. "
              "A power cap does not remove them.",
              peak, spike.milliseconds, tolerated),
          result.format(
              "Use {}a larger unit, or two. Locking the clocks lower with nvidia-smi -lgc also softens spikes.",
              newer_unit));
    }
    if (peak > tolerated_watts(hardware, conditions.circuit, spike, /*assumed_atx=*/2)) depends_on_atx_version = true;
  }
  if (depends_on_atx_version) {
    result.unknown("the PSU's ATX version",
                   result.format("an ATX 3 PSU of this size tolerates the cards' spikes, and an older one may trip"),
                   "Give \"atx\": 2 or 3 for the PSU.");
  }
}

int board_eps_plugs(const Hardware& hardware) {
  return std::max(1, hardware.known_total(Kind::motherboard, &Part::plugs_eps));
}

/// How many of the PSU's 8-pin outputs one 16-pin adapter takes.
int outputs_per_adapter(const Hardware& hardware) {
  if (const auto with_makers_cable = hardware.spec_of(Kind::psu, &Part::outputs_per_16pin)) return *with_makers_cable;
  double max_watts_per_plug = 0;
  for (const Item& card : hardware[Kind::gpu]) {
    const int plugs = card->plugs_16pin.value_or(0);
    if (plugs > 0) max_watts_per_plug = std::max(max_watts_per_plug, card->watts.value_or(0) / plugs);
  }
  // A card's own adapter takes an 8-pin plug for every 150 W, and never fewer than two.
  return std::max(2, static_cast<int>(std::ceil(max_watts_per_plug / constants().watts_per_8pin)));
}

/// The PCIe 8-pin plugs that a build needs.
struct PciePlugs {
  int for_cards = 0;
  int for_board = 0;
  /// 16-pin sockets for which the PSU has no cable.
  int adapters = 0;
  int per_adapter = 0;

  int direct() const { return for_cards + for_board; }
  int for_adapters() const { return adapters * per_adapter; }
  int total() const { return direct() + for_adapters(); }
};

PciePlugs pcie_plugs_needed(const Hardware& hardware) {
  // A card with an EPS socket takes a spare EPS plug, or else two 8-pin plugs through its adapter.
  const int spare_eps = std::max(0, hardware.known_total(Kind::psu, &Part::plugs_eps) - board_eps_plugs(hardware));
  const int eps_adapters = std::max(0, hardware.known_total(Kind::gpu, &Part::plugs_eps) - spare_eps);
  const int lacking_16pin =
      hardware.known_total(Kind::gpu, &Part::plugs_16pin) - hardware.known_total(Kind::psu, &Part::plugs_16pin);
  return {.for_cards = hardware.known_total(Kind::gpu, &Part::plugs_8pin) + 2 * eps_adapters,
          .for_board = hardware.known_total(Kind::motherboard, &Part::plugs_8pin),
          .adapters = std::max(0, lacking_16pin),
          .per_adapter = outputs_per_adapter(hardware)};
}

void report_too_few_plugs(const Hardware& hardware, const PciePlugs& needed, int available, RuleResult& result) {
  // The PSU may have 16-pin cables that it does not list, and then no adapters are needed.
  if (needed.direct() <= available && !hardware.total(Kind::psu, &Part::plugs_16pin))
    return result.missing(hardware, Kind::psu, "plugs_16pin");
  result.fail("psu_connectors",
              result.format("The build takes {} PCIe 8-pin plugs ({} for cards, {} for 16-pin adapters, {} for the "
                            "board), and the PSU has {}.",
                            needed.total(), needed.for_cards, needed.for_adapters(), needed.for_board, available),
              "Use a PSU with more outputs, or a second one. Do not split a cable between two plugs.");
}

void check_pcie_plugs(const Hardware& hardware, const OperatingConditions& /*conditions*/, RuleResult& result) {
  for (const Item& card : hardware[Kind::gpu]) {
    if (!card->plugs_8pin && !card->plugs_16pin) result.missing(hardware, Kind::gpu, "plugs_8pin");
  }
  const PciePlugs needed = pcie_plugs_needed(hardware);
  if (needed.total() == 0) return;
  const auto available = hardware.total(Kind::psu, &Part::plugs_8pin);
  if (!available) return result.missing(hardware, Kind::psu, "plugs_8pin");
  if (needed.total() > *available) return report_too_few_plugs(hardware, needed, *available, result);
  if (needed.adapters == 0) return;
  result.note(
      "psu_adapters",
      result.format("The PSU lacks a 16-pin cable for {} of the cards. Each takes {} of its 8-pin outputs instead.",
                    needed.adapters, needed.per_adapter),
      "Order the PSU maker's cable or use the card's adapter, with a separate cable to each plug.");
}

void check_eps_plugs(const Hardware& hardware, const OperatingConditions& /*conditions*/, RuleResult& result) {
  result.require(hardware, Kind::motherboard, &Part::plugs_eps, "plugs_eps");
  const auto available = hardware.total(Kind::psu, &Part::plugs_eps);
  if (!available) return result.missing(hardware, Kind::psu, "plugs_eps");
  const int needed = board_eps_plugs(hardware);
  if (needed <= *available) return;
  result.fail("psu_connectors",
              result.format("The motherboard takes {} EPS (CPU) plugs, and the PSU has {}.", needed, *available),
              "Use a PSU with more EPS outputs. A PCIe 8-pin plug looks alike and is wired differently.");
}

void check_power_caps(const Hardware& hardware, RuleResult& result) {
  for (const Item& card : hardware[Kind::gpu]) {
    const double min_cap = min_power_cap(*card.part);
    if (!card->power_cap_w || *card->power_cap_w >= min_cap) continue;
    result.warn("power_cap_too_low",
                result.format("A cap of {:.0f} W is below the estimated {:.0f} W that the card accepts, so it may draw "
                              "more than is counted here.",
                              *card->power_cap_w, min_cap),
                "See Min Power Limit in `nvidia-smi -q -d POWER`, and give it as \"min_power_w\".");
  }
}

std::string overload_message(const Power& power, const Circuit& used, const RuleResult& result) {
  const char* where = used.count > 1 ? "from its busiest circuit" : "at the wall";
  const char* capped = power.gpus < power.gpus_uncapped ? " with the cards capped" : "";
  return fmt::format("The machine draws {:.0f} W {}{}{}, and {}v{}a carries {:.0f} W continuously.",
                     power.busiest_circuit, where, capped, assumed_share(power, result), used.volts, used.amps,
                     used.continuous_w() / used.count);
}

std::string overload_remedy(const Hardware& hardware, const OperatingConditions& conditions, const Circuit& used) {
  std::string remedy = "No power cap that the cards accept is enough. ";
  if (const auto cap = cap_for_circuit(hardware, conditions.circuit)) {
    remedy =
        fmt::format("Cap each card at {0:.0f} W with `sudo nvidia-smi -pl {0:.0f}` after every boot{1}. Or: ", *cap,
                    describe_loss(loss_under_cap(hardware, conditions, *cap)));
  }
  if (used.count < conditions.circuit.count) return remedy + "Use a PSU for each circuit.";
  return remedy + "Use a stronger circuit, two PSUs on separate circuits, or fewer cards.";
}

void check_circuit(const Hardware& hardware, const OperatingConditions& conditions, RuleResult& result) {
  require_known_draw(hardware, result);
  check_power_caps(hardware, result);
  const Power power = power_of(hardware, conditions.circuit);
  if (!power.overloads_circuit) return;
  const Circuit used = reachable_circuits(hardware, conditions.circuit);
  std::string message;
  std::string remedy;
  // Working out the remedy is too slow for the search.
  if (result.wants_messages()) {
    message = overload_message(power, used, result);
    remedy = overload_remedy(hardware, conditions, used);
  }
  const bool is_certain = power.busiest_circuit - power.assumed / power.efficiency > used.continuous_w() / used.count;
  if (is_certain) return result.fail("circuit_overload", std::move(message), remedy);
  result.warn("circuit_overload", std::move(message), remedy);
}

}  // namespace

std::vector<Rule> power_rules() {
  using enum Kind;
  const std::vector<Kind> every_kind{gpu, cpu, motherboard, ram, storage, psu, cooler, computer_case, other};
  return {{"PSU size", every_kind, check_psu_size},
          {"power spikes", every_kind, check_power_spikes},
          {"PCIe power plugs", {gpu, motherboard, psu}, check_pcie_plugs},
          {"EPS power plugs", {motherboard, psu}, check_eps_plugs},
          {"wall circuit", every_kind, check_circuit}};
}

}  // namespace planner
