#pragma once

#include <string>
#include <vector>

#include "planner/workload/estimate.h"
#include "reports/support/finding.h"

namespace planner {

/// Compares the speed with the user's targets, or else with reading speed. A workload that does not fit gets nothing.
std::vector<reports::Finding> check_speed(const Workload& workload, const Estimate& estimate);

/// Whether every target is met. It is true if there is none, and false if the speed is unknown.
bool meets_targets(const Workload& workload, const Estimate& estimate);

/// The flags that lower each missed target to what the machine reaches, such as "--tokens-per-second 23".
std::string reachable_targets(const Workload& workload, const Estimate& estimate);

}  // namespace planner
