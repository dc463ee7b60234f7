#pragma once

#include <optional>
#include <vector>

#include "planner/hardware/build.h"

namespace planner {

struct Feed {
  double rating = 0;
  double load = 0;
  int cards = 0;
};

/// Watts, except for `efficiency`. Parts whose draw is unknown count as nothing, and a rule says so.
struct Power {
  double gpus = 0;
  double gpus_uncapped = 0;
  double cpu = 0;
  /// The allowance for board, RAM, drives and fans, or what they state if that is more, plus any extras.
  double rest = 0;
  /// Sustained, on the DC side.
  double load = 0;
  double rule_of_thumb = 0;
  /// All units together at this mains voltage; the advised size if the build has no PSU of known size.
  double psu = 0;
  bool psu_advised = false;
  double efficiency = 0;
  double wall = 0;
  /// With several PSUs: what each feeds. Every card takes all its plugs from one, and the first feeds the board too.
  std::vector<Feed> feeds;
  /// At the wall, on the circuit that carries most.
  double busiest_circuit = 0;
  bool overloads_circuit = false;
};

/// The card's sustained draw, under its own limit and the rig's.
double card_watts(const Part& card, std::optional<double> cap);

/// The rule of thumb, rounded up to a size that is sold.
double advised_psu_watts(const Power& power);

/// Zero if the unit does not run at this voltage.
double psu_rating(const Part& psu, const Circuit& circuit);

/// The least that the tier allows at this share of the rated load.
double tier_efficiency(Tier tier, const Circuit& circuit, double load_share);

/// Units share the load in proportion to their ratings. One that states neither efficiency nor tier is taken for Gold.
double efficiency_of(const Rig& rig, const Circuit& circuit, double load_share);

Power power_of(const Rig& rig, const Circuit& circuit);

/// Each PSU plugs into one circuit, so circuits beyond their number are of no use.
Circuit reachable_circuits(const Rig& rig, Circuit circuit);

/// The lowest limit that the card, or every card, is likely to accept.
double least_cap(const Part& card);
double least_cap(const Rig& rig);

/// The highest whole limit on each card that keeps the wall within the circuit. Nothing if even the least is too much.
std::optional<double> cap_for_circuit(Rig rig, const Circuit& circuit);

}  // namespace planner
