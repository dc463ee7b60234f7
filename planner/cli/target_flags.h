#pragma once

#include <vector>

#include "planner/workload/workload.h"
#include "reports/cli/arguments.h"

namespace planner {

/// `--ttft`, `--tokens-per-second`, `--tokens` and `--deadline`.
std::vector<reports::Flag> target_flags();

/// Throws InputError for a target that is not above zero.
Targets read_targets(const reports::Arguments& arguments);

}  // namespace planner
