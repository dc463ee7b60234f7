#include "planner/catalog/shop_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

#include "planner/catalog/name_specs.h"
#include "planner/catalog/patterns.h"
#include "planner/catalog/retail.h"
#include "reports/support/text.h"

namespace planner {
namespace {

constexpr size_t kMaxCandidates = 5;

Words without(const Words& words, const Words& others) {
  Words rest;
  std::ranges::set_difference(words, others, std::back_inserter(rest));
  return rest;
}

template <class T>
bool may_equal(const std::optional<T>& a, const std::optional<T>& b) {
  return !a || !b || a == b;
}

/// Shops often leave "SO-DIMM" out.
bool has_same_generation(const Part& a, const Part& b) {
  return !a.ram_type || !b.ram_type || b.ram_type->starts_with(*a.ram_type);
}

/// Whether two parts of one model may be the same size and type.
bool has_same_size(const Part& a, const Part& b) {
  // Drives are sold as 1 TB and as 1,024 GB.
  const bool same_gb = !a.gb || !b.gb || std::abs(*a.gb / *b.gb - 1) < 0.03;
  const bool same_rating = a.kind != Kind::psu || (may_equal(a.watts, b.watts) && may_equal(a.tier, b.tier));
  return same_gb && same_rating && may_equal(a.modules, b.modules) && has_same_generation(a, b) &&
         may_equal(a.speed_mts, b.speed_mts) && may_equal(a.radiator_mm, b.radiator_mm) &&
         may_equal(a.medium, b.medium);
}

/// What the user's name asks for.
class Wanted {
 public:
  Wanted(Kind kind, const std::string& name) : name_(read_product_name(kind, name)), stated_{kind, name} {
    read_specs_from_name(stated_);
    // One shop writes "Focus GX-850", and another "Focus GX 850 W".
    const auto size = kind == Kind::psu ? stated_.watts : stated_.radiator_mm;
    if (size) size_word_ = {fmt::format("{:g}", *size)};
    words_ = without(name_.words, size_word_);
  }

  Kind kind() const { return stated_.kind; }
  const Words& words() const { return words_; }

  /// Reading a name takes long, and this rules out most cheaply.
  bool may_be_in(const std::string& listed_name) const {
    const std::string name = reports::lower(listed_name);
    return std::ranges::all_of(words_, [&](const std::string& word) {
      return name.find(word) != std::string::npos || std::ranges::binary_search(name_.later_words, word);
    });
  }

  /// How many words of a product's name the user left out. Nothing if the user's name is another product's.
  std::optional<size_t> omitted_words(const Words& listed, std::string_view maker) const {
    if (!shares_first_words(listed)) return std::nullopt;
    const Words maker_words = model_words(kind(), maker);
    const Words omitted = without(without(listed, size_word_), words_);
    const auto is_optional = [this](const std::string& word) { return is_optional_word(kind(), word); };
    if (!std::ranges::all_of(without(omitted, maker_words), is_optional)) return std::nullopt;
    const Words extra = without(words_, listed);
    if (std::ranges::any_of(extra, [&](const std::string& word) { return tells_models_apart(word, maker); }))
      return std::nullopt;
    const Words own = without(without(words_, extra), maker_words);
    if (!omitted.empty() && !names_product_line(kind(), own)) return std::nullopt;
    // "Corsair 850 W" is no model, but "Corsair RM850" is.
    if (own.empty()) return std::nullopt;
    return omitted.size();
  }

  /// Nothing if the part is another size or version. Otherwise higher is closer.
  std::optional<int> closeness(const Part& part, std::string_view details) const {
    if (!has_same_size(stated_, part)) return std::nullopt;
    return compare_versions(kind(), name_.text, reports::lower(details));
  }

  /// A line of drives, RAM or PSUs is sold in many sizes, of which the catalog may have only one.
  bool gives_size() const {
    if (kind() == Kind::ram || kind() == Kind::storage) return stated_.gb.has_value();
    return kind() != Kind::psu || stated_.watts || matches(name_.model, R"(\d{3})");
  }

 private:
  bool shares_first_words(const Words& listed) const {
    return std::ranges::all_of(words_, [&](const std::string& word) {
      return std::ranges::binary_search(listed, word) || std::ranges::binary_search(name_.later_words, word);
    });
  }

  /// "SHIFT" does, because Corsair has models with it. "Low-Noise" does not.
  bool tells_models_apart(const std::string& word, std::string_view maker) const {
    const bool is_later = std::ranges::binary_search(name_.later_words, word);
    if (!is_later || word.size() < 3 || std::isdigit(static_cast<unsigned char>(word.front())) != 0) return true;
    const std::string own_maker = reports::lower(maker);
    return std::ranges::any_of(retail_entries(kind()), [&](const RetailEntry& entry) {
      return std::ranges::binary_search(entry.words, word) && reports::lower(entry.maker).starts_with(own_maker);
    });
  }

  ProductName name_;
  Part stated_;
  Words size_word_;
  Words words_;
};

/// The products that fit a name best.
template <class Product>
struct Closest {
  /// The omitted words, and how far the versions are apart.
  std::pair<size_t, int> distance{SIZE_MAX, 0};
  std::vector<const Product*> products;

  void offer(const Product& product, size_t omitted_words, int closeness) {
    const std::pair own(omitted_words, -closeness);
    if (own < distance) *this = {own, {}};
    if (own == distance) products.push_back(&product);
  }
};

Closest<Part> closest_verified(const Wanted& wanted, const std::vector<Part>& parts) {
  Closest<Part> closest;
  for (const Part& part : parts) {
    if (part.kind != wanted.kind() || part.unverified || !wanted.may_be_in(part.name)) continue;
    const ProductName listed = read_product_name(part.kind, part.name);
    const std::string maker = part.name.substr(0, part.name.find(' '));
    const auto omitted = wanted.omitted_words(listed.words, maker);
    // A verified card or PSU gives its size as a fact, and not always in its name.
    if (const auto closeness = omitted ? wanted.closeness(part, listed.text) : std::nullopt)
      closest.offer(part, *omitted, *closeness);
  }
  return closest;
}

Closest<RetailEntry> closest_retail(const Wanted& wanted) {
  Closest<RetailEntry> closest;
  for (const RetailEntry& entry : retail_entries(wanted.kind())) {
    const auto omitted = wanted.omitted_words(entry.words, entry.maker);
    if (!omitted) continue;
    if (const auto closeness = wanted.closeness(retail_part(wanted.kind(), {&entry}), entry.details))
      closest.offer(entry, *omitted, *closeness);
  }
  return closest;
}

std::vector<const RetailEntry*> entries_with_part_number(const Wanted& wanted, const std::string& name) {
  constexpr size_t kShortest = 8;
  std::vector<const RetailEntry*> found;
  for (const std::string& word : reports::split(std::regex_replace(name, compiled("[(),;]"), " "), ' ')) {
    if (word.size() < kShortest || !matches(word, R"(\d.*\d)")) continue;
    const std::string number = reports::upper(word);
    for (const RetailEntry& entry : retail_entries(wanted.kind())) {
      if (entry.part_numbers.find(number) == std::string_view::npos) continue;
      const bool is_whole = std::ranges::count(reports::split(entry.part_numbers, ' '), number) > 0;
      if (is_whole && wanted.closeness(retail_part(wanted.kind(), {&entry}), "")) found.push_back(&entry);
    }
  }
  return found;
}

bool are_one_product(Kind kind, const std::vector<const RetailEntry*>& entries) {
  if (entries.empty()) return false;
  const Part first = retail_part(kind, {entries.front()});
  const Words size{fmt::format("{:g}", first.radiator_mm.value_or(first.watts.value_or(0)))};
  return std::ranges::all_of(entries, [&](const RetailEntry* entry) {
    return without(entry->words, size) == without(entries.front()->words, size) &&
           has_same_size(first, retail_part(kind, {entry}));
  });
}

/// The verified part that a retail entry is, if there is one.
Part verified_or_retail(Kind kind, const std::vector<const RetailEntry*>& entries, const std::vector<Part>& parts) {
  const Part retail = retail_part(kind, entries);
  const Closest<Part> verified = closest_verified(Wanted(kind, retail.name), parts);
  const bool is_same = verified.products.size() == 1 && verified.distance.first == 0 &&
                       has_same_size(retail, *verified.products.front());
  return is_same ? *verified.products.front() : retail;
}

}  // namespace

std::optional<Part> find_by_shop_name(Kind kind, const std::string& name, const std::vector<Part>& parts) {
  if (kind == Kind::other) return std::nullopt;
  const Wanted wanted(kind, name);
  // Such as "850 W Gold".
  if (wanted.words().empty()) return std::nullopt;
  const Closest<Part> verified = closest_verified(wanted, parts);
  const bool is_verified = verified.products.size() == 1 && wanted.gives_size();
  if (is_verified && verified.distance.first == 0) return *verified.products.front();

  if (const auto numbered = entries_with_part_number(wanted, name); are_one_product(kind, numbered))
    return verified_or_retail(kind, numbered, parts);
  if (!wanted.gives_size()) return std::nullopt;

  const Closest<RetailEntry> retail = closest_retail(wanted);
  if (is_verified && retail.distance.first > 0) return *verified.products.front();
  if (!are_one_product(kind, retail.products)) return std::nullopt;
  return verified_or_retail(kind, retail.products, parts);
}

size_t count_models_with(Kind kind, const std::string& name) {
  const Words words = read_product_name(kind, name).words;
  std::set<Words> models;
  for (const RetailEntry& entry : retail_entries(kind)) {
    if (!words.empty() && std::ranges::includes(entry.words, words)) models.insert(entry.words);
  }
  return models.size();
}

std::vector<std::string> similar_shop_names(Kind kind, const std::string& name) {
  const Wanted wanted(kind, name);
  std::vector<std::pair<double, const RetailEntry*>> ranked;
  for (const RetailEntry& entry : retail_entries(wanted.kind())) {
    const auto is_listed = [&entry](const std::string& word) { return std::ranges::binary_search(entry.words, word); };
    const auto shared = static_cast<size_t>(std::ranges::count_if(wanted.words(), is_listed));
    const double share =
        static_cast<double>(shared) / static_cast<double>(entry.words.size() + wanted.words().size() - shared);
    if (shared >= 2 && share >= 0.4) ranked.emplace_back(-share, &entry);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> names;
  for (const auto& [share, entry] : ranked) {
    if (std::ranges::count(names, entry->name()) > 0) continue;
    if (wanted.closeness(retail_part(wanted.kind(), {entry}), "")) names.push_back(entry->name());
    if (names.size() == kMaxCandidates) break;
  }
  return names;
}

}  // namespace planner
