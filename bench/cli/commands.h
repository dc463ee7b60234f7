#pragma once

#include <vector>

#include "reports/cli/command_line.h"

namespace bench {

/// `all`, and one command for each benchmark.
std::vector<reports::Command> measure_commands();

reports::Command list_command();
reports::Command health_command();
reports::Command history_command();
reports::Command cluster_command();
reports::Command status_command();
reports::Command pick_command();

}  // namespace bench
