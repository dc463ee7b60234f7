#pragma once

#include <string>
#include <vector>

#include "planner/hardware/build.h"

namespace planner {

enum class CoolingRisk { low, medium, high };
inline std::vector<std::string> names_of(CoolingRisk /*tag*/) { return {"low", "medium", "high"}; }

/// The expected thermal throttling. Estimated ranges come from builders' experience, not from controlled measurements.
struct Cooling {
  CoolingRisk risk = CoolingRisk::low;
  /// The fraction of speed that is lost.
  double min_slowdown = 0;
  double max_slowdown = 0;
  const char* why = "";
  bool measured = false;

  double likely_slowdown() const { return (min_slowdown + max_slowdown) / 2; }
};

/// For the card that throttles most. A card whose cooler is unknown is assumed to be open-air.
/// A soak test of these cards replaces the estimate. If it ran on fewer cards, it is a lower bound for the estimate.
Cooling cooling_of(const Hardware& hardware, const OperatingConditions& conditions);

}  // namespace planner
