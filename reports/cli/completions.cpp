#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "reports/cli/command_docs.h"
#include "reports/support/text.h"

namespace reports {
namespace {

std::vector<Flag> flags_with_help(const Command& command) {
  std::vector<Flag> flags = flags_of(command);
  std::ranges::move(built_in_flags(), std::back_inserter(flags));
  return flags;
}

/// The direct subcommands, each named by its last word only.
std::vector<Command> subcommands_of(const Command& parent, const std::vector<Command>& commands) {
  std::vector<Command> found;
  for (const Command& command : commands) {
    const std::string word = split(command.name, ' ').back();
    if (!word.empty() && trim(parent.name + " " + word) == command.name) found.push_back({word, command.help});
  }
  return found;
}

/// The names of flags or of commands, separated by spaces.
template <class Named>
std::string name_list(const std::vector<Named>& items) {
  std::vector<std::string> names(items.size());
  std::ranges::transform(items, names.begin(), &Named::name);
  return join(names, " ");
}

std::vector<std::string> words_of(const Command& command) {
  if (command.name.empty()) return {};
  return split(command.name, ' ');
}

bool takes_folder(const Flag& flag) { return flag.value == "PATH" || flag.value == "FOLDER"; }
bool takes_file(const Flag& flag) {
  return flag.value == "FILE" || flag.value == "REPORT" || flag.value == "PLAN" || flag.value == "BUILD" ||
         flag.name == "--model";
}
bool needs_value(const Flag& flag) { return !flag.value.empty() && !flag.value.starts_with('['); }

/// Subcommands come before their parents, because a shell's `case` takes the first pattern that matches.
std::vector<Command> deepest_first(std::vector<Command> commands) {
  std::ranges::stable_sort(commands, std::greater(), [](const Command& command) { return command.name.size(); });
  return commands;
}

std::string case_pattern(const Command& command) {
  if (command.name.empty()) return "*";
  return "'" + command.name + " '*";
}

/// Removes what would break single quotes in zsh and fish, or the brackets around a description in zsh.
std::string quotable(std::string text) {
  std::erase_if(text, [](char c) { return c == '\'' || c == '\\' || c == '[' || c == ']'; });
  return text;
}

const char* compgen_option(const Flag& flag) {
  if (takes_folder(flag)) return "-d";
  if (takes_file(flag)) return "-f";
  return "";
}

std::string bash_flag_case(const Flag& flag) {
  const std::string pattern = flag.short_name.empty() ? flag.name : flag.short_name + "|" + flag.name;
  return fmt::format("    {}) words='{}' kind={} ;;\n", pattern, join(flag.choices, " "), compgen_option(flag));
}

/// Completes a word that does not start with a dash.
std::string bash_operand_action(const Command& command, const std::vector<Command>& subcommands) {
  if (takes_files(command)) return "kind=-f";
  if (subcommands.empty()) return fmt::format("words='{}'", name_list(flags_with_help(command)));
  return fmt::format("words='{}'", name_list(subcommands));
}

std::string bash_command_case(const Command& command, const std::vector<Command>& subcommands) {
  const std::vector<Flag> flags = flags_with_help(command);
  std::string script = "  " + case_pattern(command) + ")\n    case $previous in\n";
  for (const Flag& flag : flags) {
    if (needs_value(flag)) script += bash_flag_case(flag);
  }
  return script + fmt::format("    *) if [[ $current == -* ]]; then words='{}'; else {}; fi ;;\n    esac ;;\n",
                              name_list(flags), bash_operand_action(command, subcommands));
}

std::string zsh_action(const Flag& flag) {
  if (takes_folder(flag)) return "_files -/";
  if (takes_file(flag)) return "_files";
  if (flag.choices.empty()) return " ";
  return "(" + join(flag.choices, " ") + ")";
}

std::string zsh_flag_spec(const Flag& flag) {
  std::string spec = fmt::format("{}[{}]", flag.name, quotable(flag.help));
  if (needs_value(flag)) spec += fmt::format(":{}:{}", lower(flag.value), zsh_action(flag));
  if (flag.repeats) return "*" + spec;
  return spec;
}

std::string zsh_command_case(const Command& command, const std::vector<Command>& subcommands) {
  std::string script = fmt::format("{0})\n  shift {1} words\n  (( CURRENT -= {1} ))\n  _arguments -S",
                                   case_pattern(command), words_of(command).size());
  for (const Flag& flag : flags_with_help(command)) script += fmt::format(" \\\n    '{}'", zsh_flag_spec(flag));
  if (!subcommands.empty()) script += fmt::format(" \\\n    '1:command:({})'", name_list(subcommands));
  if (takes_files(command)) script += " '*:file:_files'";
  if (command.operands == kCommandOperands) script += " '*::command:_normal'";
  return script + " ;;\n";
}

/// True when the command has been typed, and none of its subcommands has.
std::string fish_condition(const Command& command, const std::vector<Command>& subcommands) {
  std::vector<std::string> tests = words_of(command);
  for (std::string& test : tests) test.insert(0, "__fish_seen_subcommand_from ");
  for (const Command& subcommand : subcommands) tests.push_back("not __fish_seen_subcommand_from " + subcommand.name);
  return join(tests, "; and ");
}

std::string fish_value_options(const Flag& flag) {
  if (!needs_value(flag)) return "";
  if (takes_file(flag) || takes_folder(flag)) return " -r -F";
  return fmt::format(" -x -a '{}'", join(flag.choices, " "));
}

}  // namespace

std::string bash_completion(const std::string& program, const std::vector<Command>& commands) {
  std::string script = fmt::format(
      "_{}() {{\n  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} words= kind=\n"
      "  local typed=\"${{COMP_WORDS[*]:1:COMP_CWORD-1}} \"\n  case $typed in\n  *' -- '*) kind='-c -f' ;;\n",
      program);
  for (const Command& command : deepest_first(commands))
    script += bash_command_case(command, subcommands_of(command, commands));
  return script +
         fmt::format(
             "  esac\n  [[ -z $kind ]] || compopt -o filenames 2>/dev/null\n"
             "  mapfile -t COMPREPLY < <(compgen $kind -W \"$words\" -- \"$current\")\n}}\ncomplete -F _{0} {0}\n",
             program);
}

std::string zsh_completion(const std::string& program, const std::vector<Command>& commands) {
  std::string script = fmt::format("#compdef {}\ncase \"${{words[2,CURRENT-1]}} \" in\n", program);
  for (const Command& command : deepest_first(commands))
    script += zsh_command_case(command, subcommands_of(command, commands));
  return script + "esac\n";
}

std::string fish_completion(const std::string& program, const std::vector<Command>& commands) {
  std::string script = fmt::format("complete -c {} -f\n", program);
  for (size_t i = 0; i < commands.size(); ++i) {
    const Command& command = commands[i];
    const std::vector<Command> subcommands = subcommands_of(command, commands);
    const std::string function = fmt::format("__fish_{}_{}", program, i);
    script += fmt::format("function {}; {}; end\n", function, fish_condition(command, subcommands));
    const std::string start = fmt::format("complete -c {} -n {}", program, function);
    for (const Command& subcommand : subcommands)
      script += fmt::format("{} -a {} -d '{}'\n", start, subcommand.name, quotable(subcommand.help));
    if (!command.operands.empty()) script += start + " -F\n";
    for (const Flag& flag : flags_with_help(command)) {
      script += fmt::format("{} -l {}{} -d '{}'\n", start, flag.name.substr(2), fish_value_options(flag),
                            quotable(flag.help));
    }
  }
  return script;
}

}  // namespace reports
