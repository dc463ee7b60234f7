#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/document/output.h"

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
  /// Values for shell completion.
  std::vector<std::string> choices;
};

Flag with_choices(Flag flag, std::vector<std::string> choices);
std::vector<Flag> in_group(const std::string& group, std::vector<Flag> flags);

std::vector<std::string> format_names(bool has_metrics);

/// What the user typed, as text: each command parses values itself, so that errors can say what is expected.
struct Arguments {
  std::map<std::string, std::vector<std::string>> flags;
  std::vector<std::string> operands;
  /// Whether the command can write its result for Prometheus.
  bool has_metrics = false;
  /// The web page runs the command, so its own format replaces the default one.
  bool is_for_page = false;

  bool has(const std::string& flag) const { return flags.contains(flag); }
  std::optional<std::string> get(const std::string& flag) const;
  std::vector<std::string> all(const std::string& flag) const;

  /// The distinct items, in lower case, of a flag that may repeat and may take a comma-separated list.
  /// Throws InputError.
  std::vector<std::string> items(const std::string& flag) const;

  /// From --format and --output. Without --format, the file's extension decides, and then `fallback`.
  Output output(Format fallback = Format::text) const;
};

}  // namespace reports
