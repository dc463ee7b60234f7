#include "reports/cli/command_line.h"

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <filesystem>
#include <iterator>

#include "reports/cli/command_docs.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

void declare(CLI::App& app, const Command& command, const std::string& version) {
  app.footer(command.examples.empty() ? "" : "Examples:\n" + command.examples);
  app.set_version_flag("--version", version);
  app.allow_extras();
  app.require_subcommand(0, 1);
  for (const Flag& flag : flags_of(command)) {
    const std::string names = flag.short_name.empty() ? flag.name : flag.short_name + "," + flag.name;
    CLI::Option* option = flag.value.empty() ? app.add_flag(names)->disable_flag_override()
                                             : app.add_option(names)->type_name(flag.value);
    if (flag.value.starts_with('[')) option->expected(0, 1);
    option->group(flag.group)->description(flag.help)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  if (takes_files(command)) {
    app.add_option("operands")
        ->option_text(command.operands)
        ->expected(0, CLI::detail::expected_max_vector_size)
        ->allow_extra_args();
  }
}

Arguments collect(const CLI::App& app, const Command& command, const std::string& spelled) {
  Arguments arguments;
  for (const Flag& flag : flags_of(command)) {
    const std::vector<std::string>& values = app.get_option(flag.name)->results();
    if (values.empty()) continue;
    if (!flag.repeats && values.front() != values.back()) {
      throw InputError(fmt::format("{} is given twice, with different values. Give it once.", flag.name));
    }
    if (values.back().starts_with("--")) {
      throw InputError(fmt::format("{0} has no value. Write {0} {1}.", flag.name, flag.value));
    }
    arguments.flags[flag.name] = values;
    // Some releases of CLI11 put this word for a value that was left out.
    if (flag.value.starts_with('[') && values.back() == "true") arguments.flags[flag.name] = {""};
  }
  if (!takes_files(command)) return arguments;
  arguments.operands = app.get_option("operands")->results();
  if (arguments.operands.empty() || (arguments.operands.size() > 1 && !command.operands.ends_with("..."))) {
    throw InputError(
        fmt::format("{} files were given. Write: {} {}", arguments.operands.size(), spelled, command.operands));
  }
  return arguments;
}

/// Rejects words that no command took, and flags that went to a command other than the chosen one.
void reject_strays(const std::vector<CLI::App*>& apps, const CLI::App& chosen, const std::string& spelled,
                   bool runs_command) {
  for (const CLI::App* app : apps) {
    for (const std::string& word : app->remaining()) {
      if (word == "--") continue;
      if (runs_command && !word.starts_with('-'))
        throw InputError(fmt::format("{} needs `--` before it. Write: {} -- COMMAND...", in_quotes(word), spelled));
      throw InputError(fmt::format("{} is not {} of `{}`. See `{} --help`.", in_quotes(word),
                                   word.starts_with('-') ? "a flag" : "a command or argument", spelled, spelled));
    }
    for (const CLI::Option* option : app->get_options()) {
      if (app != &chosen && option->count() > 0) {
        throw InputError(fmt::format("{} stands before the command. Write `{}` first.", option->get_name(), spelled));
      }
    }
  }
}

Exit generate(const std::string& kind, const std::string& program, const std::vector<Command>& commands) {
  constexpr std::array kGenerators{bash_completion, zsh_completion, fish_completion, man_page, full_help};
  const size_t choice = parse_choice(kind, "--generate", {"bash", "zsh", "fish", "man", "help"});
  // The JSON renderer passes text through.
  emit({.json = kGenerators.at(choice)(program, commands)}, {Format::json});
  return Exit::done;
}

Exit parse_and_run(const std::string& program, const std::vector<Command>& commands, int argc, char** argv) {
  CLI::App root(commands.front().help, program);
  std::vector<CLI::App*> apps;
  for (const Command& command : commands) {
    CLI::App* app = &root;
    if (!command.name.empty()) {
      const std::vector<std::string> words = split(command.name, ' ');
      app = (words.size() == 2 ? root.get_subcommand(words[0]) : &root)->add_subcommand(words.back(), command.help);
    }
    declare(*app, command, program + " " GPUBENCH_VERSION);
    apps.push_back(app);
  }
  const bool runs_command = argc > 1 && std::ranges::any_of(commands, [argv](const Command& command) {
                              return command.name == argv[1] && command.operands == kCommandOperands;
                            });
  char** const end = argv + argc;
  char** const dashes = runs_command ? std::find(argv, end, std::string_view("--")) : end;
  try {
    root.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::Success& request) {
    root.exit(request);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}. See `{} --help`.", error.what(), program));
  }
  size_t chosen = 0;
  for (size_t i = 1; i < apps.size(); ++i) chosen = apps[i]->parsed() ? i : chosen;
  const Command& command = commands[chosen];
  const std::string spelled = trim(program + " " + command.name);
  reject_strays(apps, *apps[chosen], spelled, runs_command);
  if (!command.run) throw InputError(fmt::format("no command was given. See `{} --help`.", spelled));
  Arguments arguments = collect(*apps[chosen], command, spelled);
  if (dashes != end) {
    arguments.operands.assign(dashes + 1, end);
    if (arguments.operands.empty()) throw InputError("no command follows `--`. Give one, or leave `--` out.");
  }
  return command.run(arguments);
}

}  // namespace

std::vector<Flag> common_flags() {
  return {with_choices({"--format", "FORMAT", "text, json, markdown, csv or html"}, names_of(Format{})),
          {"--output", "FILE", "Write the result to FILE, in the format of its extension"},
          {"--strict", "", "Exit 1 on warnings too"}};
}

std::vector<Flag> flags_of(const Command& command) {
  std::vector<Flag> flags = command.flags;
  if (command.run) std::ranges::move(common_flags(), std::back_inserter(flags));
  return flags;
}

bool takes_files(const Command& command) { return !command.operands.empty() && command.operands != kCommandOperands; }

int run_program(const std::string& program, const std::vector<Command>& commands, int argc, char** argv) {
  guard_standard_streams();
  // Writes then fail with an error that can be reported. A handler, unlike SIG_IGN, is not passed on by exec.
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(number, [](int /*signal*/) {}) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  try {
    if (argc == 3 && argv[1] == std::string_view("--generate"))
      return static_cast<int>(generate(argv[2], program, commands));
    return static_cast<int>(parse_and_run(program, commands, argc, argv));
  } catch (const InputError& error) {
    write_all(STDERR_FILENO, fmt::format("{}: {}\n", program, printable(error.what())));
    return static_cast<int>(Exit::bad_input);
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, fmt::format("{}: stopped by an unexpected error: {}\n", program, printable(error.what())));
    return static_cast<int>(Exit::not_tested);
  }
}

}  // namespace reports
