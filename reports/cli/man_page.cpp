#include <fmt/core.h>

#include <filesystem>

#include "reports/cli/command_docs.h"
#include "reports/support/files.h"
#include "reports/support/text.h"

namespace reports {
namespace {

std::string flag_list(const std::vector<Flag>& flags) {
  std::string text;
  for (const Flag& flag : flags) {
    const std::string names = flag.short_name.empty() ? flag.name : flag.short_name + ", " + flag.name;
    text += fmt::format("  {}  {}\n\n", trim(names + " " + flag.value), flag.help);
  }
  return text;
}

/// Indented lines are commands, which help2man recognises by a "$ " prompt.
std::string examples_of(const Command& command) {
  std::string text;
  for (const std::string& line : split(command.examples, '\n')) {
    if (line.starts_with(' ')) text += "$ ";
    text += trim(line) + "\n\n";
  }
  return text;
}

}  // namespace

std::string full_help(const std::string& program, const std::vector<Command>& commands) {
  const Command& root = commands.front();
  std::string text = fmt::format("Usage: {} [COMMAND] [OPTIONS]\n\n{}\n\n", program, root.help);
  text += "Examples:\n" + examples_of(root);
  text += "Options:\n" + flag_list(root.flags);
  text += "Every command takes these:\n" + flag_list(common_flags()) + flag_list(built_in_flags());
  text += "*Commands*\n\n";
  for (const Command& command : commands) {
    if (command.name.empty()) continue;
    text += fmt::format("{}:\n {}.\n\n", trim(program + " " + command.name + " " + command.operands), command.help);
    text += flag_list(command.flags) + examples_of(command);
  }
  return text;
}

std::string man_page(const std::string& program, const std::vector<Command>& /*commands*/) {
  std::error_code error;
  const std::filesystem::path bin = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  if (error) throw InputError(fmt::format("--generate man works only on Linux. Run `man {}`.", program));
  return read_text_file(bin.parent_path() / "share/gpubench" / (program + ".1"));
}

}  // namespace reports
