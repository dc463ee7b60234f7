#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "planner/catalog/catalog.h"
#include "planner/hardware/build.h"

// What is worth saying about a build without bearing on whether it works.
namespace planner {

/// Money spent where it buys no speed.
std::vector<reports::Finding> overspending(const Rig& rig);

/// Prices that are old or missing on `today`.
std::vector<reports::Finding> price_findings(const Build& build, std::chrono::sys_days today);

struct CoolingOption {
  std::string name;
  std::string effect;
  /// What it adds to the build. Unknown if the catalog has no such part.
  std::optional<double> price;
};

std::vector<CoolingOption> cooling_options(const Rig& rig, const Conditions& conditions, const Catalog& catalog);

}  // namespace planner
