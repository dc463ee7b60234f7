#include "planner/catalog/retail.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "reports/support/built_in_json.h"
#include "reports/support/finding.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::Json;

struct RetailFile {
  /// The headings of the facts, with tabs between them.
  std::string_view keys;
  std::vector<RetailEntry> entries;
};

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

RetailEntry entry_of(std::string_view row) {
  RetailEntry entry;
  for (std::string_view* cell : {&entry.maker, &entry.model, &entry.details, &entry.part_numbers})
    *cell = take_until(row, '\t');
  entry.facts = row;
  return entry;
}

RetailFile read_file(Kind kind) {
  if (kind == Kind::other) return {};
  std::string_view text = retail_files().at(fmt::format("retail/{}.tsv", reports::name_of(kind)));
  // The first line gives the credit.
  take_until(text, '\n');
  RetailFile file{.keys = entry_of(take_until(text, '\n')).facts};
  while (!text.empty()) {
    RetailEntry& entry = file.entries.emplace_back(entry_of(take_until(text, '\n')));
    entry.words = model_words(kind, fmt::format("{} {}", entry.maker, entry.model));
  }
  return file;
}

const RetailFile& file_of_kind(Kind kind) {
  static std::array<std::optional<RetailFile>, kKinds> files;
  std::optional<RetailFile>& file = files.at(static_cast<size_t>(kind));
  if (!file) file = read_file(kind);
  return *file;
}

/// The words that all the entries have, such as the size but not the CAS latency.
std::string agreed_details(const std::vector<const RetailEntry*>& entries) {
  if (entries.size() == 1) return std::string(entries.front()->details);
  std::vector<std::string> words = reports::split(entries.front()->details, ' ');
  for (const RetailEntry* entry : entries) {
    const std::vector<std::string> own = reports::split(entry->details, ' ');
    std::erase_if(words, [&own](const std::string& word) { return std::ranges::count(own, word) == 0; });
  }
  // A unit is left over where the figures differ.
  if (!words.empty() && words.back() == "CFM" && (words.size() == 1 || words[words.size() - 2] == "mm"))
    words.pop_back();
  return reports::join(words, " ");
}

Json agreed_facts(Kind kind, const std::vector<const RetailEntry*>& entries) {
  Json facts = Json::object();
  std::set<std::string> disputed;
  for (const RetailEntry* entry : entries) {
    std::string_view keys = file_of_kind(kind).keys;
    for (std::string_view cells = entry->facts; !cells.empty();) {
      const std::string key(take_until(keys, '\t'));
      const std::string_view cell = take_until(cells, '\t');
      if (cell.empty()) continue;
      const Json value = reports::parse_built_in_json(cell);
      if (facts.value(key, value) != value) disputed.insert(key);
      facts[key] = value;
    }
  }
  for (const std::string& key : disputed) facts.erase(key);
  return facts;
}

}  // namespace

std::string RetailEntry::name() const { return reports::trim(fmt::format("{} {} {}", maker, model, details)); }

const std::vector<RetailEntry>& retail_entries(Kind kind) { return file_of_kind(kind).entries; }

Part retail_part(Kind kind, const std::vector<const RetailEntry*>& entries) {
  RetailEntry named = *entries.front();
  const std::string details = agreed_details(entries);
  named.details = details;
  Json json = agreed_facts(kind, entries);
  json.update({{"kind", reports::name_of(kind)}, {"name", named.name()}, {"unverified", true}});
  json["spec_source"] = json.value("spec_source", "BuildCores OpenDB, 2026-08-17");
  return read_catalog_part(json, {nullptr, "the retail catalog"});
}

}  // namespace planner
