#include "planner/lists/list_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "planner/catalog/patterns.h"
#include "planner/lists/list_amounts.h"
#include "planner/lists/list_remarks.h"
#include "planner/lists/list_words.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::InputError;

enum class Meaning {
  unknown,
  text,
  maker,
  details,
  count,
  count_or_money,
  price,
  price_each,
  price_of_all,
  charge,
  fact
};

// Far more than any list has, and few enough to look each one up.
constexpr size_t kMaxHeadings = 200;

/// Without the currency, as in "Price (EUR)".
std::string words_of_heading(const std::string& heading) {
  std::vector<std::string> words = reports::split(plain_words(heading), ' ');
  std::erase_if(words, [](const std::string& word) { return find_currency(word) != nullptr || word == "euro"; });
  return reports::join(words, " ");
}

/// "Length (mm)" has no key, and "length_mm" and "Watts (max)" have.
std::string fact_key(const std::string& heading) {
  std::string key = reports::replace_all(plain_words(heading.substr(0, heading.find_first_of("(["))), " ", "_");
  if (key == "date") return "price_date";
  const bool is_setting = key == "circuit" || key == "free_slots_between" || key == "currency";
  return is_setting || is_part_key(key) ? key : "";
}

Meaning meaning_of(const std::string& heading) {
  const std::string words = words_of_heading(heading);
  const std::string first_words = words_of_heading(heading.substr(0, heading.find_first_of("([/")));
  if (is_in("name", first_words) || is_in("kind", first_words)) return Meaning::text;
  if (is_in("count", first_words)) return Meaning::count;
  if (is_in("count_or_money", first_words) || heading == "#") return Meaning::count_or_money;
  if (is_in("maker", first_words)) return Meaning::maker;
  if (is_in("details", first_words)) return Meaning::details;
  if (!fact_key(heading).empty() && words != "unit price") return Meaning::fact;
  const bool has_price = has_word_of("price", words) || (words.empty() && currency_named_in(heading) != nullptr);
  const bool is_charge = is_in("charge", reports::split(words, ' ').front());
  if (is_charge || words == "base") return Meaning::charge;
  // "Total watts" is no price.
  if (has_word_of("sum", words) && !matches(words, "watt|tdp|power|vram|gb|weight|qty|quantity"))
    return Meaning::price_of_all;
  if (!has_price) return Meaning::unknown;
  return has_word_of("each", words) ? Meaning::price_each : Meaning::price;
}

class ColumnReader {
 public:
  ColumnReader(const Grid& grid, std::string origin) : grid_(grid), origin_(std::move(origin)) {
    for (size_t column = 0; column < std::min(grid.headings.cells.size(), kMaxHeadings); ++column)
      by_meaning_[meaning_of(grid.headings[column])].push_back(column);
  }

  ListColumns read() {
    read_counts();
    read_kind_and_name();
    for (const auto& [meaning, basis] :
         {std::pair(Meaning::price, Basis::unstated), std::pair(Meaning::price_each, Basis::each),
          std::pair(Meaning::price_of_all, Basis::all)}) {
      if (const auto column = the_one(meaning, "price")) columns_.prices.emplace_back(*column, basis);
    }
    columns_.maker = the_one(Meaning::maker, "maker");
    columns_.details = by_meaning_[Meaning::details];
    read_charges();
    read_facts();
    for (const size_t column : by_meaning_[Meaning::unknown]) {
      const bool is_harmless =
          is_in("not_a_figure", words_of_heading(grid_.headings[column])) || numbers_the_rows(column);
      if (!is_harmless && count_cells(column, may_hold_count_or_price) > 0) columns_.unread.push_back(column);
    }
    return columns_;
  }

 private:
  size_t count_cells(size_t column, const auto& test) const {
    return static_cast<size_t>(std::ranges::count_if(grid_.rows, [&](const GridRow& row) {
      return !row[column].empty() && test(row[column].substr(0, kMaxLineLength));
    }));
  }
  size_t count_filled(size_t column) const {
    return count_cells(column, [](const std::string&) { return true; });
  }

  bool numbers_the_rows(size_t column) const {
    size_t next = 1;
    return count_filled(column) >= 3 && count_cells(column, [&next](const std::string& cell) {
                                          return plain_words(cell) != std::to_string(next++);
                                        }) == 0;
  }

  void move_to(Meaning meaning, size_t column) { by_meaning_[meaning].push_back(column); }

  /// Of several columns with one meaning, the one that is headed by that very word.
  std::optional<size_t> the_one(Meaning meaning, const std::string& word) {
    std::vector<size_t> columns = by_meaning_[meaning];
    std::erase_if(columns, [this](size_t column) { return count_filled(column) == 0; });
    if (columns.size() < 2) return columns.empty() ? std::nullopt : std::optional(columns.front());
    const auto has_other_word = [&](size_t column) { return plain_words(grid_.headings[column]) != word; };
    if (std::ranges::count_if(columns, std::not_fn(has_other_word)) != 1) {
      throw InputError(fmt::format("{}: two columns both mean '{}': {} and {}. Remove or rename one.", origin_, word,
                                   reports::in_quotes(grid_.headings[columns[0]]),
                                   reports::in_quotes(grid_.headings[columns[1]])));
    }
    for (const size_t column : columns) {
      if (has_other_word(column)) move_to(Meaning::unknown, column);
    }
    return *std::ranges::find_if_not(columns, has_other_word);
  }

  /// "Amount" is a count or a line's price, "No." numbers the rows, and the Spanish "Nombre" is a name.
  Meaning meaning_by_cells(size_t column) {
    const size_t filled = count_filled(column);
    const auto is_count = [](const std::string& cell) {
      return matches(cell, R"(^(x|×)? ?[1-6]?\d([.,]0)? ?(x|×|pcs?)?$)");
    };
    const bool is_amount = words_of_heading(grid_.headings[column]) == "amount";
    const bool has_count = !by_meaning_[Meaning::count].empty();
    if (numbers_the_rows(column)) return Meaning::unknown;
    if (is_amount && (has_count || currency_named_in(grid_.headings[column]) != nullptr)) return Meaning::price_of_all;
    // A row of totals may hold a sum of money in this column.
    if (2 * count_cells(column, is_count) > filled) return has_count ? Meaning::unknown : Meaning::count;
    if (is_amount) return Meaning::price_of_all;
    return count_cells(column, [](const std::string& cell) { return matches(cell, "[a-z]{3}"); }) * 2 > filled
               ? Meaning::text
               : Meaning::unknown;
  }

  void read_counts() {
    for (const size_t column : by_meaning_[Meaning::count_or_money]) move_to(meaning_by_cells(column), column);
    columns_.count = the_one(Meaning::count, "count");
  }

  size_t count_labels(size_t column) const {
    return count_cells(column, [](const std::string& cell) {
      return summary_role(cell) ||
             (read_label(cell) && !matches(cell, R"(\d\d|\d ?[gt]b)") && reports::split(cell, ' ').size() <= 3);
    });
  }

  size_t rank_as_name(size_t column) const {
    const std::string words = words_of_heading(grid_.headings[column]);
    if (count_filled(column) == 0) return SIZE_MAX;
    return words == "nombre" ? 0 : place_in("name", words).value_or(SIZE_MAX - 1);
  }

  /// "Item" and "Component" head the kinds in one sheet and the names in another.
  void read_kind_and_name() {
    std::vector<size_t> texts = by_meaning_[Meaning::text];
    const auto is_headed = [this](size_t column, const char* word) {
      return plain_words(grid_.headings[column]) == word;
    };
    const auto rank_as_kind = [&](size_t column) {
      const bool has_labels = 2 * count_labels(column) > count_filled(column) && !is_headed(column, "name");
      return std::tuple(is_headed(column, "kind"), has_labels, is_in("kind", plain_words(grid_.headings[column])));
    };
    if (!texts.empty()) {
      const size_t best = std::ranges::max(texts, {}, rank_as_kind);
      const auto [is_ours, has_labels, has_heading] = rank_as_kind(best);
      if (is_ours || has_labels || (has_heading && texts.size() > 1)) columns_.kind = best;
    }
    std::erase(texts, columns_.kind);
    // Under a heading that is not known, the names are in the column that names the most parts.
    if (texts.empty()) texts = take_column_of_part_names();
    if (texts.empty() && columns_.kind) texts = {*std::exchange(columns_.kind, std::nullopt)};
    if (texts.empty()) throw InputError(origin_ + ": no column names the parts. Head one 'name'.");
    columns_.name = std::ranges::min(texts, {}, [this](size_t column) { return rank_as_name(column); });
    if (std::ranges::count_if(texts, [&](size_t column) { return is_headed(column, "name"); }) > 1)
      throw InputError(origin_ + ": two columns both mean 'name'. Remove or rename one.");
    for (const size_t column : texts) {
      if (column != columns_.name && count_cells(column, is_figure) > 0) move_to(Meaning::unknown, column);
    }
  }

  static bool is_figure(const std::string& cell) { return !matches(cell, "[a-z]{4}") && may_hold_count_or_price(cell); }

  std::vector<size_t> take_column_of_part_names() {
    std::vector<size_t>& details = by_meaning_[Meaning::details];
    std::vector<size_t>& columns = details.empty() ? by_meaning_[Meaning::unknown] : details;
    const auto parts_in = [this](size_t column) { return count_cells(column, kind_in_name); };
    if (columns.empty()) return {};
    const size_t best = std::ranges::max(columns, {}, parts_in);
    if (parts_in(best) == 0) return {};
    std::erase(columns, best);
    return {best};
  }

  /// PCPartPicker's table gives a base price and the charges that its price includes. Others may come on top.
  void read_charges() {
    const std::vector<size_t> charges = by_meaning_[Meaning::charge];
    columns_.has_charges = !charges.empty();
    const bool has_base =
        std::ranges::any_of(charges, [this](size_t column) { return plain_words(grid_.headings[column]) == "base"; });
    if (has_base && !columns_.prices.empty()) return;
    for (const size_t column : charges) move_to(Meaning::unknown, column);
  }

  void read_facts() {
    for (const size_t column : by_meaning_[Meaning::fact]) {
      const std::string key = fact_key(grid_.headings[column]);
      // "Line" heads a CPU's product line, and the numbers of an order's lines.
      if (key == "line" && count_cells(column, may_hold_count_or_price) > 0) continue;
      if (!columns_.facts.emplace(key, column).second)
        throw InputError(fmt::format("{}: two columns both mean '{}'. Remove or rename one.", origin_, key));
    }
  }

  const Grid& grid_;
  std::string origin_;
  std::map<Meaning, std::vector<size_t>> by_meaning_;
  ListColumns columns_;
};

}  // namespace

int count_known_headings(const Cells& cells) {
  if (cells.size() < 2 || cells.size() > kMaxHeadings) return 0;
  int known = 0;
  bool has_text = false;
  for (const std::string& cell : cells) {
    // A heading holds no figure, and "Total price" over "$3,200" is a row of data.
    if (matches(cell.substr(0, kMaxLineLength), R"(\d{3}(?!%)|^\W*\d)") &&
        !matches(cell.substr(0, kMaxLineLength), R"([a-z]_?\d{3}[a-z]|[a-z] \(?20\d\d)"))
      return 0;
    const Meaning meaning = meaning_of(cell);
    has_text = has_text || meaning == Meaning::text;
    known += static_cast<int>(meaning != Meaning::unknown && meaning != Meaning::charge);
  }
  return has_text || known >= 2 ? known : 0;
}

ListColumns read_columns(const Grid& grid, const std::string& origin) { return ColumnReader(grid, origin).read(); }

}  // namespace planner
