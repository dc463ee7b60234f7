#include "planner/cli/commands.h"

#include "planner/cli/flag_values.h"

namespace planner {

std::vector<reports::Command> all_commands() {
  std::vector<reports::Command> commands{design_command(), check_command(), estimate_command(),
                                         models_command(), rank_command(),  break_even_command()};
  append(commands, catalog_commands());
  return commands;
}

}  // namespace planner
