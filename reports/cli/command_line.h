#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/document/output.h"
#include "reports/support/errors.h"

// Commands described as data. CLI11 parses them in one source file, because it is slow to compile.
namespace reports {

struct Flag {
  std::string name;
  /// What the value is called in the help. Empty for a switch, and in brackets if it may be left out.
  std::string value;
  std::string help;
  bool repeats = false;
  /// Its heading in the help.
  std::string group = "Options";
  /// Such as "-n".
  std::string short_name;
  /// Values for a shell to offer.
  std::vector<std::string> choices;
};

Flag with_choices(Flag flag, std::vector<std::string> choices);
std::vector<Flag> in_group(const std::string& group, std::vector<Flag> flags);

/// What the user typed, as text: each command parses values itself, so that errors can say what is expected.
struct Arguments {
  std::map<std::string, std::vector<std::string>> flags;
  std::vector<std::string> operands;

  bool has(const std::string& flag) const { return flags.contains(flag); }
  std::optional<std::string> get(const std::string& flag) const;
  std::vector<std::string> all(const std::string& flag) const;

  /// From --format and --output. Without --format, the file's extension decides, and then `fallback`.
  Output output(Format fallback = Format::text) const;
};

/// The operands are whatever follows "--", untouched.
inline constexpr const char* kCommandOperands = "[-- COMMAND...]";

struct Command {
  /// Empty for the program itself; "catalog list" for a command within a command.
  std::string name;
  std::string help;
  std::string examples;
  std::vector<Flag> flags;
  /// "FILE" for exactly one operand, "FILE..." for one or more, kCommandOperands, or empty for none.
  std::string operands;
  /// Empty for a command that only holds others.
  std::function<Exit(const Arguments&)> run;
};

/// --format, --output and --strict.
std::vector<Flag> common_flags();
/// Its own, and the common ones if it runs.
std::vector<Flag> flags_of(const Command& command);
bool takes_files(const Command& command);

/// What a man page says besides the commands.
struct Manual {
  std::string see_also;
  std::vector<std::pair<std::string, std::string>> variables;
};

/// Parses, runs the chosen command, prints any error as one message, and returns the exit status.
/// The first command is the program itself. `--generate man|bash|zsh|fish` prints the man page or a completion script.
int run_program(const std::string& program, const std::vector<Command>& commands, int argc, char** argv,
                const Manual& manual = {});

}  // namespace reports
