#include "reports/cli/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "reports/support/errors.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {

Flag with_choices(Flag flag, std::vector<std::string> choices) {
  flag.choices = std::move(choices);
  return flag;
}

std::vector<Flag> in_group(const std::string& group, std::vector<Flag> flags) {
  for (Flag& flag : flags) flag.group = group;
  return flags;
}

std::optional<std::string> Arguments::get(const std::string& flag) const {
  return has(flag) ? std::optional(flags.at(flag).back()) : std::nullopt;
}

std::vector<std::string> Arguments::all(const std::string& flag) const {
  return has(flag) ? flags.at(flag) : std::vector<std::string>();
}

std::vector<std::string> Arguments::items(const std::string& flag) const {
  constexpr size_t kMaxItems = 1024;
  std::vector<std::string> items;
  for (const std::string& list : all(flag)) {
    for (const std::string& piece : split(lower(list), ',')) {
      if (std::ranges::find(items, trim(piece)) == items.end()) items.push_back(trim(piece));
      if (items.size() > kMaxItems) throw InputError(flag + ": past the limit of 1,024 items. Give fewer.");
    }
  }
  return items;
}

Output Arguments::output(Format fallback) const {
  Output result{fallback, get("--output")};
  if (result.file == "-") result.file.reset();
  if (result.file == "") throw InputError("--output: the name is empty. Give a file name.");
  if (result.file) require_writable(*result.file);
  const std::map<std::string, std::string> by_extension{
      {".txt", "text"}, {".json", "json"}, {".md", "markdown"}, {".csv", "csv"}, {".html", "html"}};
  const auto implied = by_extension.find(lower(std::filesystem::path(result.file.value_or("")).extension().string()));
  const std::string name =
      lower(get("--format").value_or(implied == by_extension.end() ? name_of(fallback) : implied->second));
  result.format = static_cast<Format>(parse_choice(name, "--format", names_of(fallback)));
  for (const std::string& input : operands) {
    std::error_code ignored;
    if (result.file && std::filesystem::equivalent(input, *result.file, ignored)) {
      throw InputError(fmt::format("--output: {} is also the input, and would be lost. Give another name.", input));
    }
  }
  return result;
}

}  // namespace reports
