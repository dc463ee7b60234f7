#pragma once

#include <string>
#include <vector>

#include "planner/hardware/build.h"

namespace planner {

enum class Risk { low, medium, high };
inline std::vector<std::string> names_of(Risk /*tag*/) { return {"low", "medium", "high"}; }

/// The expected thermal throttling. Estimated ranges come from builders' experience, not from controlled measurements.
struct Cooling {
  Risk risk = Risk::low;
  /// The fraction of speed that is lost.
  double least_slowdown = 0;
  double most_slowdown = 0;
  const char* why = "";
  bool measured = false;

  double likely_slowdown() const { return (least_slowdown + most_slowdown) / 2; }
};

/// For the card that throttles most. A card whose cooler is unknown is assumed to be open-air.
/// A soak test of these cards replaces the estimate. If it ran on fewer cards, it is a lower bound for the estimate.
Cooling cooling_of(const Rig& rig, const Conditions& conditions);

}  // namespace planner
