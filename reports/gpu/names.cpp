#include "reports/gpu/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <numeric>

#include "reports/support/errors.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

using Words = std::vector<std::string>;
constexpr size_t kMaxQueryLength = 200;
constexpr size_t kMaxCandidates = 12;
constexpr std::array<std::string_view, 7> kBrandWords{"nvidia", "geforce",    "tesla",    "amd",
                                                      "intel",  "generation", "blackwell"};
constexpr std::array<std::string_view, 3> kSeriesWords{"rtx", "gtx", "ryzen"};

/// Lower-case runs of letters or of digits, without brand words.
Words words_of(std::string_view name) {
  Words words;
  int previous_kind = 0;
  for (const char c : lower(name.substr(0, kMaxQueryLength))) {
    const auto byte = static_cast<unsigned char>(c);
    const int kind = std::isdigit(byte) != 0 ? 1 : std::isalpha(byte) != 0 ? 2 : 0;
    if (kind != 0 && kind != previous_kind) words.emplace_back();
    if (kind != 0) words.back() += c;
    previous_kind = kind;
  }
  for (const std::string_view brand : kBrandWords) std::erase(words, brand);
  return words;
}

/// Spacing is ignored, as is the series in front of a model number.
std::string key_of(const Words& words) {
  std::string key = std::accumulate(words.begin(), words.end(), std::string());
  for (const std::string_view series : kSeriesWords) {
    if (key.starts_with(series)) key.erase(0, series.size());
  }
  return key;
}

/// The word before "gb", or the end.
Words::const_iterator memory_size_in(const Words& words) {
  const auto unit = std::find(words.begin(), words.end(), "gb");
  return unit == words.end() || unit == words.begin() ? words.end() : unit - 1;
}

Words without_memory_size(Words words) {
  if (const auto size = memory_size_in(words); size != words.end()) words.erase(size, size + 2);
  return words;
}

bool holds_all(const Words& name, const Words& query) {
  return std::all_of(query.begin(), query.end(),
                     [&](const std::string& word) { return std::find(name.begin(), name.end(), word) != name.end(); });
}

size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::vector<size_t> nearest(std::string_view query, const std::vector<Names>& entries) {
  const std::string key = key_of(words_of(query));
  std::vector<std::pair<size_t, size_t>> ranked;
  ranked.reserve(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    ranked.emplace_back(edit_distance(key, key_of(without_memory_size(words_of(entries[i].front())))), i);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<size_t> indices;
  for (size_t i = 0; i < std::min<size_t>(5, ranked.size()); ++i) indices.push_back(ranked[i].second);
  return indices;
}

std::string list_of(const std::vector<size_t>& indices, const std::vector<Names>& entries) {
  Words shown;
  for (size_t i = 0; i < std::min(indices.size(), kMaxCandidates); ++i) shown.push_back(entries[indices[i]].front());
  if (indices.size() > shown.size()) shown.push_back(fmt::format("and {} more", indices.size() - shown.size()));
  return join(shown);
}

}  // namespace

NameMatch match_name(std::string_view query, const std::vector<Names>& entries) {
  const Words wanted = words_of(query);
  if (wanted.empty()) return {};
  const std::string key = key_of(wanted);
  // From the closest kind of match to the loosest.
  std::array<std::vector<size_t>, 3> found;
  for (size_t i = 0; i < entries.size(); ++i) {
    size_t closest = found.size();
    for (const std::string& name : entries[i]) {
      const Words words = words_of(name);
      const size_t kind = key_of(words) == key                        ? 0
                          : key_of(without_memory_size(words)) == key ? 1
                          : holds_all(words, wanted)                  ? 2
                                                                      : 3;
      closest = std::min(closest, kind);
    }
    if (closest < found.size()) found.at(closest).push_back(i);
  }
  if (!found[0].empty()) return {found[0], true};
  if (!found[1].empty()) return {found[1], true};
  return {found[2], false};
}

std::optional<size_t> find_name_within(std::string_view product, const std::vector<Names>& entries) {
  constexpr std::array<std::string_view, 11> kOtherModel{"ti", "super", "laptop", "mobile", "max", "d",
                                                         "x",  "xt",    "sff",    "ada",    "f"};
  const Words words = words_of(product);
  const bool states_memory = without_memory_size(words) != words;
  std::vector<size_t> best;
  size_t most_words = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    const Words whole = words_of(entries[i].front());
    const Words name = without_memory_size(whole);
    const auto start = std::search(words.begin(), words.end(), name.begin(), name.end());
    if (name.size() < 2 || start == words.end() || (states_memory && !holds_all(words, whole))) continue;
    const auto next = start + std::ssize(name);
    if (next != words.end() && std::find(kOtherModel.begin(), kOtherModel.end(), *next) != kOtherModel.end()) continue;
    const size_t matched = states_memory ? whole.size() : name.size();
    if (matched > most_words) best.clear();
    most_words = std::max(most_words, matched);
    if (matched == most_words) best.push_back(i);
  }
  return best.size() == 1 ? std::optional(best.front()) : std::nullopt;
}

std::optional<double> stated_gb(std::string_view product) {
  const Words words = words_of(product);
  const auto size = memory_size_in(words);
  return size == words.end() ? std::nullopt : read_number(*size);
}

size_t require_name(std::string_view query, const std::vector<Names>& entries, std::string_view origin) {
  const std::vector<size_t> found = match_name(query, entries).entries;
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    throw InputError(fmt::format("{}: {} is not in the catalog. The nearest names are: {}.", origin, in_quotes(query),
                                 list_of(nearest(query, entries), entries)));
  }
  throw InputError(
      fmt::format("{}: {} is ambiguous. Give one of: {}.", origin, in_quotes(query), list_of(found, entries)));
}

}  // namespace reports
