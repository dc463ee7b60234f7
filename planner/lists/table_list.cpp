#include "planner/lists/table_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/catalog/patterns.h"
#include "planner/lists/list_amounts.h"
#include "planner/lists/list_columns.h"
#include "planner/lists/list_remarks.h"
#include "planner/lists/list_words.h"
#include "planner/lists/name_count.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::InputError;

/// Turns a cell into a boolean, a number, a list or a string. A number may have a unit, as in "850 W", "32GB" or "92%".
reports::Json read_fact(const std::string& key, const std::string& text, const std::string& origin) {
  if (key == "socket" || key == "source" || key == "price_date" || key == "reason") return text;
  if (text.starts_with('[')) return reports::parse_json(text, origin + ", " + key);
  const std::string word = reports::lower(text.substr(0, kMaxLineLength));
  if (matches(word, "^(true|yes|y|x|ja|oui|si|sí|sim|tak|wahr|vrai)$")) return true;
  if (matches(word, "^(false|no|n|nein|non|nee|nie|não|falsch|faux)$")) return false;
  if (word.ends_with('%')) return reports::read_number(word.substr(0, word.size() - 1)).value_or(-1) / 100;
  if (const auto number = reports::read_number(word.substr(0, word.find_last_not_of("wgbm ") + 1))) return *number;
  return text;
}

/// A spreadsheet would run a name that starts like a formula, so it is saved behind an apostrophe.
std::string without_formula_guard(const std::string& cell) {
  return cell.starts_with('\'') && cell.find_first_of("=+-@") == 1 ? cell.substr(1) : cell;
}

class TableReader {
 public:
  TableReader(const Grid& grid, std::string place, ListRows& list)
      : grid_(grid), place_(std::move(place)), list_(list), columns_(read_columns(grid, origin_of(grid.headings))) {}

  void read() {
    list_.usual_basis = Basis::each;
    list_.has_charges_in_rows = list_.has_charges_in_rows || columns_.has_charges;
    for (const size_t column : columns_.unread) list_.findings.push_back(unread_column(column));
    for (const GridRow& cells : grid_.rows) {
      if (!has_too_many_parts(list_)) list_.rows.push_back(read_row(cells));
    }
  }

 private:
  std::string origin_of(const GridRow& row) const { return fmt::format("{} {}", place_, row.number); }

  std::string fact(const GridRow& cells, const std::string& key) const {
    return columns_.facts.contains(key) ? cells[columns_.facts.at(key)] : "";
  }

  reports::Finding unread_column(size_t column) const {
    const std::string heading = grid_.headings[column];
    const std::string named =
        heading.empty() ? fmt::format("column {}", column + 1) : "the column " + reports::in_quotes(heading);
    return {
        .code = "column_unread",
        .severity = reports::Severity::warning,
        .message = fmt::format("{}: {} may hold counts or prices, and was not read.", origin_of(grid_.headings), named),
        .remedy = "If it does, head it 'count', 'unit price' or 'total price'."};
  }

  AmountStyle style_of(const GridRow& cells, size_t column, const std::string& origin) const {
    AmountStyle style{grid_.separator != ',', currency_named_in(grid_.headings[column])};
    if (const std::string code = fact(cells, "currency"); !code.empty()) {
      const Currency* by_sign = currency_named_in(code);
      style.currency = by_sign != nullptr ? by_sign : &require_currency(code, origin + ", currency");
    }
    return style;
  }

  /// The label of a total stands in any column, and its amount is the last one in the row.
  bool read_summary(const GridRow& cells, ListRow& row) const {
    const auto label =
        std::ranges::find_if(cells.cells, [](const std::string& cell) { return summary_role(cell).has_value(); });
    const std::string name = cells[columns_.name];
    // A part may have "Free shipping" as its note.
    const bool names_part = !name.empty() && !summary_role(name) &&
                            (label == cells.cells.end() || !columns_.kind || *label != cells[*columns_.kind]);
    const bool has_kind = columns_.kind && !cells[*columns_.kind].empty() && label == cells.cells.end();
    if (row.is_verbatim || names_part || has_kind) return false;
    row.role = label == cells.cells.end() ? RowRole::sum : *summary_role(*label);
    for (size_t column = cells.cells.size(); column-- > 0 && row.prices.empty();) {
      const bool is_price_column = std::ranges::count(columns_.prices, column, &std::pair<size_t, Basis>::first) > 0;
      const bool is_amount =
          is_price_column || (column != columns_.count && currency_named_in(cells[column]) != nullptr);
      if (!is_amount || !matches(cells[column].substr(0, kMaxLineLength), R"(^\D{0,5}\d[^%]*$)") ||
          summary_role(cells[column]))
        continue;
      row.prices.push_back(
          *read_price_cell(cells[column], style_of(cells, column, row.origin), row.origin + ", price", true));
    }
    if (row.prices.empty() && label == cells.cells.end())
      row.role = may_hold_count_or_price(row.text) ? RowRole::unread : RowRole::remark;
    return true;
  }

  void read_kind(const GridRow& cells, ListRow& row) const {
    std::string text = columns_.kind ? cells[*columns_.kind].substr(0, kMaxLineLength) : "";
    if (const auto count = take_count(Kind::other, text); count && !row.count) row.count = count;
    const auto label = read_label(text);
    const bool is_our_column = columns_.kind && grid_.headings[*columns_.kind] == "kind";
    if (label) row.kind = label->kind;
    if (label && !row.kind) row.kind = is_our_column ? Kind::other : infer_kind(row.name).value_or(Kind::other);
    if (matches(text, "riser")) row.facts["riser"] = true;
    if (row.kind || text.empty() || !is_our_column || infer_kind(row.name)) return;
    throw InputError(fmt::format("{}: the kind is {}. Give one of: {}.", row.origin, reports::in_quotes(text),
                                 reports::join(names_of(Kind{}))));
  }

  std::string name_of_part(const GridRow& cells) const {
    std::string name = without_formula_guard(cells[columns_.name]);
    if (name.empty() && columns_.kind && !read_label(cells[*columns_.kind])) name = cells[*columns_.kind];
    const std::string maker = columns_.maker ? cells[*columns_.maker] : "";
    if (reports::lower(name).find(reports::lower(maker)) == std::string::npos) name = maker + " " + name;
    for (const size_t column : columns_.details) {
      // After a comma they add sizes to the name, and leave its model as it is.
      if (!cells[column].empty()) name += (name.empty() ? "" : ", ") + cells[column];
    }
    return reports::trim(name);
  }

  void read_prices(const GridRow& cells, ListRow& row) const {
    for (const auto& [column, basis] : columns_.prices) {
      auto price = read_price_cell(cells[column], style_of(cells, column, row.origin), row.origin + ", price");
      if (price && price->basis == Basis::unstated) price->basis = basis;
      if (price) row.prices.push_back(*price);
      std::string remark = "(" + cells[column].substr(0, kMaxLineLength) + ")";
      take_remarks(remark, row);
    }
  }

  void read_facts(const GridRow& cells, ListRow& row) {
    for (const auto& [key, column] : columns_.facts) {
      const std::string cell = cells[column];
      if (cell.empty() || cell == "-" || key == "currency") continue;
      if (key == "circuit") {
        list_.circuit = parse_circuit(cell, row.origin + ", circuit");
      } else if (key == "free_slots_between") {
        list_.free_slots_between = reports::parse_count(cell, row.origin + ", free_slots_between", 0, 8);
      } else {
        row.facts[key] = read_fact(key, without_formula_guard(cell), row.origin);
      }
    }
  }

  ListRow read_row(const GridRow& cells) {
    Cells filled = cells.cells;
    std::erase(filled, "");
    ListRow row{cells.number, origin_of(cells), reports::join(filled, " | ")};
    row.is_verbatim = columns_.facts.contains("price_date") && !fact(cells, "circuit").empty();
    if (read_summary(cells, row)) return row;
    row.name = name_of_part(cells);
    if (row.name.size() > kMaxLineLength) throw InputError(row.origin + ": name is past the limit of 300 bytes.");
    if (columns_.count && !cells[*columns_.count].empty())
      row.count = read_count_cell(cells[*columns_.count], row.origin + ", count");
    read_kind(cells, row);
    read_prices(cells, row);
    read_facts(cells, row);
    const bool is_only_a_label = filled.size() == 1 && cells[columns_.name].empty();
    if (is_only_a_label || matches(row.name, "^(prices include|generated by) ")) row.role = RowRole::remark;
    return row;
  }

  const Grid& grid_;
  std::string place_;
  ListRows& list_;
  ListColumns columns_;
};

}  // namespace

void read_table(const Grid& grid, const std::string& place, ListRows& list) { TableReader(grid, place, list).read(); }

}  // namespace planner
