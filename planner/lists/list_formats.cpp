#include "planner/lists/list_formats.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/catalog/patterns.h"
#include "planner/lists/list_amounts.h"
#include "planner/lists/list_columns.h"
#include "planner/lists/list_parts.h"
#include "planner/lists/list_remarks.h"
#include "planner/lists/list_words.h"
#include "planner/lists/markup.h"
#include "planner/lists/table_list.h"
#include "planner/lists/typed_list.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::InputError;
using Lines = std::vector<NumberedLine>;

[[noreturn]] void throw_too_many_parts(const std::string& file) {
  throw InputError(file + R"(: past the limit of 200 parts. Use "count" for identical parts.)");
}

bool has_bar(const NumberedLine& line) { return line.text.find('|') != std::string::npos; }

/// The Markdown table in these lines. Nothing if its first row holds no headings.
std::optional<Grid> grid_of(const Lines& lines) {
  const bool starts_with_bar = reports::trim(lines.front().text).starts_with('|');
  std::vector<GridRow> rows;
  for (const NumberedLine& line : lines) {
    if (is_rule_row(line.text)) continue;
    Cells cells = cells_of(line.text);
    if (starts_with_bar && reports::trim(line.text).starts_with('|')) cells.erase(cells.begin());
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (!cells.empty()) rows.push_back({line.number, cells});
  }
  if (rows.empty() || count_known_headings(rows.front().cells) == 0) return std::nullopt;
  Grid grid{.headings = rows.front(), .rows = {rows.begin() + 1, rows.end()}};
  for (const GridRow& row : grid.rows)
    grid.headings.cells.resize(std::max(grid.headings.cells.size(), row.cells.size()));
  return grid;
}

/// A README also has tables of benchmarks, whose "Model" is no part.
bool lists_parts(const Grid& grid) {
  const std::string headings = reports::join(grid.headings.cells).substr(0, kMaxLineLength);
  if (matches(headings, R"(tok(ens?)? ?/|\bt/s|it/s|latency|throughput|\bfps)")) return false;
  return std::ranges::any_of(grid.rows, [](const GridRow& row) {
    return std::ranges::any_of(row.cells, [](const std::string& cell) {
      return read_label(cell) || kind_in_name(cell.substr(0, kMaxLineLength));
    });
  });
}

/// Beside a table, a line is a total or a remark. One that names a part may only describe the table.
ListRow read_beside_tables(const NumberedLine& line, const std::string& file) {
  const std::string text = without_markup(line.text);
  ListRow row{line.number, fmt::format("{}, line {}", file, line.number), text, RowRole::remark};
  if (text.starts_with('#') || text.size() > kMaxLineLength) return row;
  if (summary_role(text.substr(0, text.find_first_of(":$0123456789")))) {
    ListRows read;
    read_typed_lines({line}, file, read);
    if (!read.rows.empty() && read.rows.front().role != RowRole::part) return read.rows.front();
  }
  if (may_hold_count_or_price(text) || kind_in_name(text)) row.role = RowRole::prose;
  return row;
}

ListRows read_marked_up(const Lines& lines, const std::string& file) {
  // gpuplan's own page has the parts in several tables, of which the last is for reading again.
  if (!lines.empty() && lines.front().text.starts_with("# gpuplan")) {
    const auto last = std::ranges::find(lines, "| Type | Item | Price |", &NumberedLine::text);
    if (last != lines.end()) return read_marked_up({last, lines.end()}, file);
  }
  ListRows list;
  Lines others;
  for (auto start = lines.begin(); start != lines.end();) {
    const auto end = has_bar(*start) ? std::find_if_not(start, lines.end(), has_bar) : start + 1;
    const auto grid = has_bar(*start) ? grid_of({start, end}) : std::nullopt;
    if (grid && lists_parts(*grid)) {
      read_table(*grid, file + ", line", list);
    } else {
      others.insert(others.end(), start, end);
    }
    start = end;
  }
  if (list.rows.empty()) {
    read_typed_lines(lines, file, list);
    return list;
  }
  for (const NumberedLine& line : others) list.rows.push_back(read_beside_tables(line, file));
  std::ranges::stable_sort(list.rows, {}, &ListRow::number);
  return list;
}

/// The rule under a Markdown table's headings, or the tag that ends a cell.
bool has_table_markup(const std::string& text) {
  return std::ranges::any_of(std::array{"--|", "-- |", "-:|", "-: |", ":-|", "|-|", "</td>", "</TD>", "[/td]", "[/TD]"},
                             [&text](const char* mark) { return text.find(mark) != std::string::npos; });
}

ListRows read_any_format(const std::string& text, const std::string& file) {
  const bool is_binary = text.find('\0') != std::string::npos;
  if (!is_binary && has_table_markup(text)) return read_marked_up(lines_of(text, file), file);
  const std::optional<Grid> grid = find_grid(text, file, count_known_headings).grid;
  if (!grid) return read_marked_up(lines_of(text, file), file);
  // Reading the columns takes long, and totals and titles cannot make up this many rows.
  const auto is_full = [](const GridRow& row) {
    return row.cells.size() - static_cast<size_t>(std::ranges::count(row.cells, "")) > 2;
  };
  const auto full_rows = static_cast<size_t>(std::ranges::count_if(grid->rows, is_full));
  if (grid->rows.size() > kMaxListRows || full_rows > 2 * kMaxListParts) throw_too_many_parts(file);
  ListRows list;
  read_table(*grid, file + ", row", list);
  return list;
}

}  // namespace

ListRows read_list_rows(const std::string& text, const std::string& file) {
  ListRows list = read_any_format(text, file);
  if (has_too_many_parts(list)) throw_too_many_parts(file);
  complete_parts(list);
  return list;
}

}  // namespace planner
