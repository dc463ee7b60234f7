#pragma once

#include <string>
#include <vector>

#include "reports/cli/command_line.h"

// The man page and shell completions. They are generated from the parser's own table of commands, so they match it.
namespace reports {

/// CLI11 gives these to every command.
inline std::vector<Flag> built_in_flags() {
  return {{"--help", "", "Show flags and examples"}, {"--version", "", "Show the version"}};
}

/// Every command's help as one text, in the layout that help2man reads.
std::string full_help(const std::string& program, const std::vector<Command>& commands);

/// The page that the build made with help2man. Throws InputError if it is not installed.
std::string man_page(const std::string& program, const std::vector<Command>& commands);

std::string bash_completion(const std::string& program, const std::vector<Command>& commands);
std::string zsh_completion(const std::string& program, const std::vector<Command>& commands);
std::string fish_completion(const std::string& program, const std::vector<Command>& commands);

}  // namespace reports
