#pragma once

#include <string>
#include <vector>

#include "planner/hardware/build.h"

namespace planner {

enum class Risk { low, medium, high };
inline std::vector<std::string> names_of(Risk /*tag*/) { return {"low", "medium", "high"}; }

/// The ranges are builders' experience, not controlled measurements.
struct Cooling {
  Risk risk = Risk::low;
  double least_slowdown = 0;
  double most_slowdown = 0;
  const char* why = "";
  bool measured = false;

  double likely_slowdown() const { return (least_slowdown + most_slowdown) / 2; }
};

/// That of the worst-off card. A card that does not state its cooler is taken for open-air.
/// A soak of these cards takes the place of the estimate, and with more cards than were soaked, is its floor.
Cooling cooling_of(const Rig& rig, const Conditions& conditions);

}  // namespace planner
