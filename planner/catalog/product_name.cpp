#include "planner/catalog/product_name.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <regex>

#include "planner/catalog/patterns.h"
#include "reports/support/built_in_json.h"
#include "reports/support/data_files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace planner {
namespace {

/// A row of data/part_words.json.
struct Vocabulary {
  std::optional<Kind> kind;
  std::vector<std::vector<std::string>> spellings;
  std::vector<std::string> descriptions;
  std::vector<std::string> specs;
  std::vector<std::string> required_specs;
  Words ignored;
  Words optional;
  Words plain;
  bool needs_series = false;
};

void fields(auto& field, Vocabulary& words) {
  field("kind", words.kind);
  field("spellings", words.spellings);
  field("descriptions", words.descriptions);
  field("specs", words.specs);
  field("required_specs", words.required_specs);
  field("ignored", words.ignored);
  field("optional", words.optional);
  field("plain", words.plain);
  field("needs_series", words.needs_series);
}

void prepend(const auto& first, auto& list) { list.insert(list.begin(), first.begin(), first.end()); }

std::array<Vocabulary, kKinds> read_vocabularies() {
  // Not the user's copy: the retail catalog's names were cut by these same patterns.
  const reports::Json file = reports::parse_built_in_json(reports::embedded_files().at("part_words.json"));
  const auto rows = reports::read_key<std::vector<Vocabulary>>(file, "part_words.json", "kinds");
  const Vocabulary& common = rows.front();
  std::array<Vocabulary, kKinds> by_kind;
  for (Vocabulary row : rows) {
    if (!row.kind) continue;
    prepend(common.spellings, row.spellings);
    prepend(common.descriptions, row.descriptions);
    prepend(common.ignored, row.ignored);
    by_kind.at(static_cast<size_t>(*row.kind)) = row;
  }
  return by_kind;
}

const Vocabulary& vocabulary_of(Kind kind) {
  static const std::array<Vocabulary, kKinds> by_kind = read_vocabularies();
  return by_kind.at(static_cast<size_t>(kind));
}

bool has_word(const Words& words, std::string_view word) { return std::ranges::find(words, word) != words.end(); }

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return c >= 'a' && c <= 'z'; }

void add_runs(std::string_view text, const Words& ignored, Words& words) {
  // The plus of "750 G+" makes another model, as "Plus" does.
  if (text.ends_with('+')) words.emplace_back("plus");
  for (auto start = text.begin(); start != text.end();) {
    const auto end = std::find_if_not(start, text.end(), is_digit(*start) ? is_digit : is_letter);
    const std::string_view run(start, end);
    if (!run.empty() && !has_word(ignored, run)) words.emplace_back(run);
    start = run.empty() ? start + 1 : end;
  }
}

/// The first group of the pattern. Empty if the text has no match.
std::string spec_in(const std::string& text, const std::string& pattern) {
  std::smatch match;
  std::regex_search(text, match, compiled(pattern));
  return match.str(1);
}

}  // namespace

Words model_words(Kind kind, std::string_view model) {
  constexpr size_t kUsualWords = 8;
  const Words& ignored = vocabulary_of(kind).ignored;
  const std::string text = " " + reports::lower(model) + " ";
  Words words;
  words.reserve(kUsualWords);
  for (size_t start = 0, end = 0; start + 1 < text.size(); start = end) {
    end = text.find(' ', start + 1);
    const std::string_view spaced = std::string_view(text).substr(start, end - start + 1);
    // Shops repeat the maker and the model.
    if (text.find(spaced) == start) add_runs(spaced.substr(1, spaced.size() - 2), ignored, words);
  }
  std::ranges::sort(words);
  return words;
}

ProductName read_product_name(Kind kind, std::string_view name) {
  const Vocabulary& vocabulary = vocabulary_of(kind);
  ProductName read{.text = reports::lower(reports::printable(name))};
  for (const std::vector<std::string>& spelling : vocabulary.spellings)
    read.text = std::regex_replace(read.text, compiled(spelling.at(0)), reports::lower(spelling.at(1)));
  // The text now holds no line break, so one can mark where a description stood.
  const std::string marked =
      std::regex_replace(read.text, compiled(reports::join(vocabulary.descriptions, "|")), " \n ");
  read.model = reports::replace_all(marked, "\n", " ");
  read.words = model_words(kind, read.model);
  const Words first_words = model_words(kind, marked.substr(0, marked.find('\n', marked.find_first_not_of(" \n"))));
  std::ranges::set_difference(read.words, first_words, std::back_inserter(read.later_words));
  return read;
}

bool is_optional_word(Kind kind, const std::string& word) { return has_word(vocabulary_of(kind).optional, word); }

bool names_product_line(Kind kind, const Words& words_without_maker) {
  const Vocabulary& vocabulary = vocabulary_of(kind);
  return std::ranges::any_of(words_without_maker, [&vocabulary](const std::string& word) {
    if (has_word(vocabulary.optional, word) || has_word(vocabulary.plain, word)) return false;
    return !vocabulary.needs_series || (word.size() >= 3 && is_letter(word.front()));
  });
}

std::optional<int> compare_versions(Kind kind, const std::string& wanted, const std::string& listed) {
  const Vocabulary& vocabulary = vocabulary_of(kind);
  int score = 0;
  for (const auto* patterns : {&vocabulary.specs, &vocabulary.required_specs}) {
    for (const std::string& pattern : *patterns) {
      const std::string has = spec_in(listed, pattern);
      if (has.empty()) continue;
      const std::string wants = spec_in(wanted, pattern);
      const bool may_leave_out = wants.empty() && patterns == &vocabulary.specs;
      if (wants != has && !may_leave_out) return std::nullopt;
      score += wants.empty() ? -1 : 1;
    }
  }
  return score;
}

}  // namespace planner
