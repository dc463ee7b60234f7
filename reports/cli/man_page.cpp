#include <fmt/core.h>

#include "reports/cli/command_docs.h"
#include "reports/support/text.h"

namespace reports {
namespace {

/// One line of text, in which nothing is a request to roff.
std::string escaped(const std::string& line) {
  std::string text = line.starts_with('.') || line.starts_with('\'') ? "\\&" : "";
  for (const char c : line) {
    text += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : c == '`' ? "\\(ga" : std::string(1, c);
  }
  return text + '\n';
}

std::string entry(const std::string& name, const std::string& value, const std::string& meaning) {
  return fmt::format(".TP\n\\fB{}\\fR{}\n{}", trim(escaped(name)),
                     value.empty() ? "" : " \\fI" + trim(escaped(value)) + "\\fR", escaped(meaning));
}

std::string entries(const std::vector<Flag>& flags) {
  std::string text;
  for (const Flag& flag : flags)
    text += entry(flag.short_name.empty() ? flag.name : flag.short_name + ", " + flag.name, flag.value, flag.help);
  return text;
}

/// Indented lines are commands, and the others prose.
std::string examples_of(const Command& command) {
  std::string text;
  for (const std::string& line : split(command.examples, '\n')) {
    if (!line.empty()) text += line.starts_with(' ') ? ".IP \"$\" 2\n" + escaped(trim(line)) : ".PP\n" + escaped(line);
  }
  return text;
}

}  // namespace

std::string man_page(const std::string& program, const std::vector<Command>& commands, const Manual& manual) {
  const Command& root = commands.front();
  std::string page =
      fmt::format(".TH {} 1 {} \"{} {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}", upper(program),
                  GPUBENCH_RELEASE_DATE, program, GPUBENCH_VERSION, program, escaped(root.help));
  page += ".SH SYNOPSIS\n";
  if (root.run) page += fmt::format(".B {}\n[\\fIOPTIONS\\fR]\n.br\n", program);
  page += fmt::format(".B {}\n\\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.SH EXAMPLES\n{}", program, examples_of(root));
  page += ".SH OPTIONS\n" + entries(root.flags) + ".PP\nEvery command takes these:\n" + entries(common_flags()) +
          entries(built_in_flags());
  page += ".SH COMMANDS\n";
  for (const Command& command : commands) {
    if (command.name.empty()) continue;
    page += ".SS " + escaped(trim(program + " " + command.name + " " + command.operands)) +
            escaped(command.help + ".") + entries(command.flags) + examples_of(command);
  }
  page += ".SH ENVIRONMENT\n";
  for (const auto& [name, meaning] : manual.variables) page += entry(name, "", meaning);
  page += entry("GPUBENCH_DATA_DIR", "", "A folder whose files replace the built-in catalogs and constants");
  page += entry("NO_COLOR", "", "Turns colour off");
  return page +
         fmt::format(".SH SEE ALSO\n.BR {} (1),\nand the manual in \\fIshare/doc/gpubench\\fR.\n", manual.see_also);
}

}  // namespace reports
