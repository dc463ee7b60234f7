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

/// The commands that may follow this one, each by its last word.
std::vector<Command> commands_under(const Command& parent, const std::vector<Command>& commands) {
  std::vector<Command> found;
  for (const Command& command : commands) {
    const std::string word = split(command.name, ' ').back();
    if (!word.empty() && trim(parent.name + " " + word) == command.name) found.push_back({word, command.help});
  }
  return found;
}

bool takes_folder(const Flag& flag) { return flag.value == "PATH" || flag.value == "FOLDER"; }
bool takes_file(const Flag& flag) {
  return flag.value == "FILE" || flag.value == "REPORT" || flag.value == "PLAN" || flag.value == "BUILD" ||
         flag.name == "--model";
}
bool needs_value(const Flag& flag) { return !flag.value.empty() && !flag.value.starts_with('['); }

/// Deeper commands first, as the first pattern that fits is taken.
std::vector<Command> deepest_first(std::vector<Command> commands) {
  std::ranges::stable_sort(commands, std::greater(), [](const Command& command) { return command.name.size(); });
  return commands;
}

std::string pattern_of(const Command& command) { return command.name.empty() ? "*" : "'" + command.name + " '*"; }

/// For single quotes in zsh and fish, and the brackets of zsh's descriptions.
std::string plain(std::string text) {
  std::erase_if(text, [](char c) { return c == '\'' || c == '\\' || c == '[' || c == ']'; });
  return text;
}

std::string zsh_action(const Flag& flag) {
  if (takes_folder(flag)) return "_files -/";
  if (takes_file(flag)) return "_files";
  return flag.choices.empty() ? " " : "(" + join(flag.choices, " ") + ")";
}

}  // namespace

std::string bash_completion(const std::string& program, const std::vector<Command>& commands) {
  std::string script = fmt::format(
      "_{}() {{\n  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} words= kind=\n"
      "  local typed=\"${{COMP_WORDS[*]:1:COMP_CWORD-1}} \"\n  case $typed in\n  *' -- '*) kind='-c -f' ;;\n",
      program);
  for (const Command& command : deepest_first(commands)) {
    std::vector<std::string> names;
    script += "  " + pattern_of(command) + ")\n    case $previous in\n";
    for (const Flag& flag : flags_with_help(command)) {
      names.push_back(flag.name);
      if (!needs_value(flag)) continue;
      script += fmt::format("    {}{}) words='{}' kind={} ;;\n", flag.short_name.empty() ? "" : flag.short_name + "|",
                            flag.name, join(flag.choices, " "),
                            takes_folder(flag) ? "-d"
                            : takes_file(flag) ? "-f"
                                               : "");
    }
    std::vector<std::string> next;
    for (const Command& below : commands_under(command, commands)) next.push_back(below.name);
    const std::string bare =
        takes_files(command) ? "kind=-f" : "words='" + join(next.empty() ? names : next, " ") + "'";
    script += fmt::format("    *) if [[ $current == -* ]]; then words='{}'; else {}; fi ;;\n    esac ;;\n",
                          join(names, " "), bare);
  }
  return script +
         fmt::format(
             "  esac\n  [[ -z $kind ]] || compopt -o filenames 2>/dev/null\n"
             "  mapfile -t COMPREPLY < <(compgen $kind -W \"$words\" -- \"$current\")\n}}\ncomplete -F _{0} {0}\n",
             program);
}

std::string zsh_completion(const std::string& program, const std::vector<Command>& commands) {
  std::string script = fmt::format("#compdef {}\ncase \"${{words[2,CURRENT-1]}} \" in\n", program);
  for (const Command& command : deepest_first(commands)) {
    const size_t depth = command.name.empty() ? 0 : split(command.name, ' ').size();
    script +=
        fmt::format("{0})\n  shift {1} words\n  (( CURRENT -= {1} ))\n  _arguments -S", pattern_of(command), depth);
    for (const Flag& flag : flags_with_help(command)) {
      script += fmt::format(" \\\n    '{}{}[{}]{}'", flag.repeats ? "*" : "", flag.name, plain(flag.help),
                            needs_value(flag) ? ":" + lower(flag.value) + ":" + zsh_action(flag) : "");
    }
    std::vector<std::string> next;
    for (const Command& below : commands_under(command, commands)) next.push_back(below.name);
    if (!next.empty()) script += " \\\n    '1:command:(" + join(next, " ") + ")'";
    if (!command.operands.empty()) script += takes_files(command) ? " '*:file:_files'" : " '*::command:_normal'";
    script += " ;;\n";
  }
  return script + "esac\n";
}

std::string fish_completion(const std::string& program, const std::vector<Command>& commands) {
  std::string script = fmt::format("complete -c {} -f\n", program);
  for (const Command& command : commands) {
    const std::vector<Command> below = commands_under(command, commands);
    std::vector<std::string> tests;
    for (const std::string& word : split(command.name, ' ')) {
      if (!word.empty()) tests.push_back("__fish_seen_subcommand_from " + word);
    }
    for (const Command& next : below) tests.push_back("not __fish_seen_subcommand_from " + next.name);
    const std::string condition = fmt::format("__fish_{}_{}", program, &command - commands.data());
    script += fmt::format("function {}; {}; end\n", condition, join(tests, "; and "));
    const std::string start = fmt::format("complete -c {} -n {}", program, condition);
    for (const Command& next : below) script += fmt::format("{} -a {} -d '{}'\n", start, next.name, plain(next.help));
    if (!command.operands.empty()) script += start + " -F\n";
    for (const Flag& flag : flags_with_help(command)) {
      const std::string value =
          takes_file(flag) || takes_folder(flag) ? " -r -F" : " -x -a '" + join(flag.choices, " ") + "'";
      script += fmt::format("{} -l {}{} -d '{}'\n", start, flag.name.substr(2), needs_value(flag) ? value : "",
                            plain(flag.help));
    }
  }
  return script;
}

}  // namespace reports
