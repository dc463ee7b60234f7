#pragma once

#include <vector>

#include "reports/cli/command_line.h"

namespace planner {

std::vector<reports::Command> all_commands();

/// `gpuplan` without a subcommand, which designs a build.
reports::Command design_command();
reports::Command check_command();
reports::Command estimate_command();
reports::Command models_command();
reports::Command rank_command();
reports::Command break_even_command();
std::vector<reports::Command> catalog_commands();

/// Also runs for `gpuplan` with several --from reports.
reports::Exit run_estimate(const reports::Arguments& arguments);

}  // namespace planner
