#pragma once

#include <vector>

#include "planner/input/measured.h"
#include "planner/search/options.h"
#include "reports/cli/command_line.h"

namespace planner {

/// The flags that say which parts a build must have.
std::vector<reports::Flag> part_flags();

/// Whether the plan adds GPUs to an existing machine.
bool is_upgrade(const reports::Arguments& arguments);

/// `machine` is that of --from, if any. Remarks on the named parts go to `findings`. Throws InputError.
Requirements read_requirements(const reports::Arguments& arguments, const MeasuredMachine& machine,
                               const Catalog& catalog, std::vector<reports::Finding>& findings);

}  // namespace planner
