// The program that the web page runs, many times in one process: `page gpuplan ...`, `page gpubench ...`, or
// `page flags` and `page names`, which fill its form.

#include <cstdio>
#include <string_view>

#include "planner/catalog/money.h"
#include "planner/cli/commands.h"
#include "planner/cli/given_files.h"
#include "planner/web/form_data.h"
#include "reports/commands/report_commands.h"

namespace {

using reports::Command;

std::vector<Command> gpubench_commands() {
  std::vector<Command> commands = reports::report_commands();
  commands.insert(commands.begin(), Command{.help = "Judges and compares the reports of gpubench."});
  return commands;
}

std::vector<Command> writing_pages(std::vector<Command> commands) {
  for (Command& command : commands) {
    if (!command.run) continue;
    command.run = [run = command.run](reports::Arguments arguments) {
      arguments.is_for_page = true;
      return run(arguments);
    };
  }
  return commands;
}

int print_json(std::string json) {
  reports::emit({.json = std::move(json)}, {reports::Format::json});
  return 0;
}

int run_named_program(int argc, char** argv) {
  const std::string_view program = argc > 1 ? argv[1] : "";
  if (program == "flags")
    return print_json(planner::flags_json({{"gpuplan", planner::all_commands()}, {"gpubench", gpubench_commands()}}));
  if (program == "names") return print_json(planner::names_json());
  if (program == "gpubench")
    return reports::run_program("gpubench", writing_pages(gpubench_commands()), argc - 1, argv + 1);
  if (program != "gpuplan") return static_cast<int>(reports::Exit::bad_input);
  planner::forget_given_files();
  planner::forget_overridden_rates();
  return reports::run_program("gpuplan", writing_pages(planner::all_commands()), argc - 1, argv + 1);
}

}  // namespace

int main(int argc, char** argv) {
  const int status = run_named_program(argc, argv);
  // The process never exits, so nothing else flushes the text of --help.
  std::fflush(stdout);
  return status;
}
