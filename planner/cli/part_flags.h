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

/// Throws InputError if --gpu names no card or several, which only `estimate` and `check` take.
void reject_card_sets(const reports::Arguments& arguments, const Catalog& catalog);

/// How many computers with this chip, whose memory is unified. Throws InputError for a flag that chooses their parts.
int read_whole_machine_count(const reports::Arguments& arguments, const Part& chip);

/// `machine` is that of --from, if any. Remarks on the named parts go to `findings`. Throws InputError.
Requirements read_requirements(const reports::Arguments& arguments, const Targets& targets,
                               const MeasuredMachine& machine, const Catalog& catalog,
                               std::vector<reports::Finding>& findings);

}  // namespace planner
