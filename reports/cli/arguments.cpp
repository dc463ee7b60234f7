#include "reports/cli/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "reports/support/errors.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

std::optional<Format> format_of_extension(const std::string& file, bool has_metrics) {
  std::map<std::string, Format> formats{
      {".txt", Format::text},  {".json", Format::json}, {".md", Format::markdown},      {".csv", Format::csv},
      {".html", Format::html}, {".htm", Format::html},  {".markdown", Format::markdown}};
  if (has_metrics) formats[".prom"] = Format::prometheus;
  const auto found = formats.find(lower(std::filesystem::path(file).extension().string()));
  if (found == formats.end()) return std::nullopt;
  return found->second;
}

/// Text under such a name would be a broken file. Other unknown extensions, such as .log, say nothing of the format.
void refuse_foreign_extension(const std::string& file, bool format_given) {
  const std::string extension = lower(std::filesystem::path(file).extension().string());
  const auto is_among = [&extension](std::string_view list) {
    return std::ranges::count(split(list, ' '), extension) > 0;
  };
  const bool is_spreadsheet = is_among(".xlsx .xls .xlsm .ods .numbers .parquet");
  const bool is_binary = is_among(
      ".pdf .doc .docx .odt .rtf .pages .ppt .pptx .odp .epub .ps .png .jpg .jpeg .gif .webp "
      ".bmp .tif .tiff .svg .zip .gz .tgz .bz2 .xz .zst .7z .tar .db .sqlite");
  const bool is_other_text = is_among(".xml .yaml .yml .toml .tsv .tex");
  if (!is_spreadsheet && !is_binary && (!is_other_text || format_given)) return;
  const char* advice = is_spreadsheet ? "Every spreadsheet opens .csv." : "A browser prints .html to PDF.";
  throw InputError(
      fmt::format("--output: cannot write {} files. Give a name that ends in .txt, .json, .md, .csv or .html. {}",
                  extension, advice));
}

void require_not_an_input(const std::string& output_file, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (std::filesystem::equivalent(input, output_file, ignored)) {
      throw InputError(fmt::format("--output: {} is also the input, and would be lost. Give another name.", input));
    }
  }
}

}  // namespace

Flag with_choices(Flag flag, std::vector<std::string> choices) {
  flag.choices = std::move(choices);
  return flag;
}

std::vector<Flag> in_group(const std::string& group, std::vector<Flag> flags) {
  for (Flag& flag : flags) flag.group = group;
  return flags;
}

std::vector<std::string> format_names(bool has_metrics) {
  std::vector<std::string> names = names_of(Format{});
  if (!has_metrics) std::erase(names, name_of(Format::prometheus));
  return names;
}

std::optional<std::string> Arguments::get(const std::string& flag) const {
  if (!has(flag)) return std::nullopt;
  return flags.at(flag).back();
}

std::vector<std::string> Arguments::all(const std::string& flag) const {
  if (!has(flag)) return {};
  return flags.at(flag);
}

std::vector<std::string> Arguments::items(const std::string& flag) const {
  constexpr size_t kMaxItems = 1024;
  std::vector<std::string> items;
  for (const std::string& list : all(flag)) {
    for (const std::string& piece : split(lower(list), ',')) {
      const std::string item = trim(piece);
      if (std::ranges::find(items, item) == items.end()) items.push_back(item);
      if (items.size() > kMaxItems) throw InputError(flag + ": past the limit of 1,024 items. Give fewer.");
    }
  }
  return items;
}

Output Arguments::output(Format fallback) const {
  if (is_for_page) fallback = Format::page;
  Output result{fallback, get("--output")};
  if (result.file == "-") result.file.reset();
  if (result.file == "") throw InputError("--output: the name is empty. Give a file name.");
  if (result.file) {
    refuse_foreign_extension(*result.file, has("--format"));
    require_writable(*result.file);
    result.format = format_of_extension(*result.file, has_metrics).value_or(fallback);
  }
  if (const auto name = get("--format"))
    result.format = static_cast<Format>(parse_choice(lower(*name), "--format", format_names(has_metrics)));
  if (result.file) require_not_an_input(*result.file, operands);
  return result;
}

}  // namespace reports
