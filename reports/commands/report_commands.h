#pragma once

#include <vector>

#include "reports/cli/command_line.h"

namespace reports {

/// gpubench's `show`, `check`, `import` and `compare`. They measure nothing, so the web page runs them too.
std::vector<Command> report_commands();

}  // namespace reports
