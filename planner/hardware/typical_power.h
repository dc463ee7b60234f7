#pragma once

#include <cmath>

#include "planner/hardware/power.h"
#include "planner/workload/prediction.h"

// What a machine draws on its workload, which sets the cost of electricity. The PSU and the circuit are sized for
// the full load of power.h.
namespace planner {

/// How a workload keeps a machine busy. It follows from the cards alone, so it holds for every build that has them.
struct Activity {
  /// False for cards of unknown speed, whose machine is taken to draw its full load.
  bool is_known = false;
  /// The share of its time that each card computes, and the bytes that it moves in a second.
  double compute_share = 1;
  double bytes_per_s = 0;
  /// The cores that load data or run layers. Infinite for all that the CPU has.
  double busy_cores = INFINITY;
};

Activity activity_of(const Workload& workload, const MachineModel& cards, const MemoryFit& fit);
Activity activity_of(const Hardware& hardware, const OperatingConditions& conditions);

/// What one card draws, within its own power cap and `cap`.
double typical_card_watts(const Part& card, const Activity& activity, std::optional<double> cap);

/// The draw of all parts together, on the DC side.
double typical_load(const Hardware& hardware, const Activity& activity);

/// The same at the wall. It is never above that of the full load.
double typical_wall_watts(const Hardware& hardware, const Circuit& circuit, const Power& power,
                          const Activity& activity);

}  // namespace planner
