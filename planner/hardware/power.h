#pragma once

#include <optional>
#include <vector>

#include "planner/hardware/build.h"

namespace planner {

/// One of several PSUs: its rating and load in watts, and how many cards it powers.
struct PsuLoad {
  double rating = 0;
  double load = 0;
  int cards = 0;
};

/// A build's power budget, in watts except for `efficiency`. A card or CPU of unknown draw counts at a high estimate.
struct Power {
  double gpus = 0;
  double gpus_uncapped = 0;
  double cpu = 0;
  /// The allowance for board, RAM, drives and fans, or what they state if that is more, plus any extras.
  double rest = 0;
  /// How much of `gpus` and `cpu` is such an estimate.
  double assumed = 0;
  /// Sustained, on the DC side.
  double load = 0;
  /// The load plus the safety margin that a PSU should have.
  double load_with_margin = 0;
  /// The rating of all PSUs together at this mains voltage.
  double psu = 0;
  /// The build has no PSU of known size, so `psu` is the recommended size.
  bool psu_advised = false;
  double efficiency = 0;
  double wall = 0;
  /// Empty unless there are several PSUs. Each card is powered by one of them, and the first also powers the board.
  std::vector<PsuLoad> psu_loads;
  /// At the wall, on the circuit with the highest load.
  double busiest_circuit = 0;
  bool overloads_circuit = false;
};

/// The most that the part draws. For a card or a CPU that does not say, a high estimate; for other parts, zero, as the
/// allowance in `Power::rest` covers them.
double peak_watts(const Part& part);
double cpu_watts(const Hardware& hardware);

/// The card's sustained draw, under its own power cap and `cap`.
double card_watts(const Part& card, std::optional<double> cap);

/// The load with its margin, rounded up to a size that is sold.
double advised_psu_watts(const Power& power);

/// Zero if the PSU does not run at this voltage.
double psu_rating(const Part& psu, const Circuit& circuit);

/// The minimum efficiency of the 80 PLUS tier at this fraction of the rated load.
double tier_efficiency(PsuTier tier, const Circuit& circuit, double load_share);

/// PSUs share the load in proportion to their ratings. One with neither an efficiency nor a tier is assumed to be Gold.
double efficiency_of(const Hardware& hardware, const Circuit& circuit, double load_share);

/// `Power::rest`.
double rest_watts(const Hardware& hardware);
Power power_of(const Hardware& hardware, const Circuit& circuit);

/// Each PSU plugs into one circuit, so this limits the number of circuits to the number of PSUs.
Circuit reachable_circuits(const Hardware& hardware, Circuit circuit);

/// The lowest power cap that the card, or every card, is likely to accept.
double min_power_cap(const Part& card);
double min_power_cap(const Hardware& hardware);

/// The highest power cap per card, in whole watts, that does not overload the circuit. Empty if even the lowest does.
std::optional<double> cap_for_circuit(Hardware hardware, const Circuit& circuit);

}  // namespace planner
