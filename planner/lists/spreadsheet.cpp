#include "planner/lists/spreadsheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "planner/catalog/patterns.h"
#include "reports/support/csv.h"
#include "reports/support/errors.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::CsvReader;
using reports::InputError;

constexpr size_t kMaxTitleRows = 50;
constexpr size_t kMaxColumnNameLength = 200;
// A spreadsheet may save a million empty rows.
constexpr size_t kMaxRows = 2'000'000;

/// Trimmed, and without the empty cells at its end.
Cells cleaned(Cells cells) {
  for (std::string& cell : cells) cell = reports::trim(reports::with_plain_spaces(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// "Unit Price (EUR)" is "unit_price", and then whatever that is a synonym of. A very long heading has no name.
std::string column_name(const std::string& heading, const std::map<std::string, std::string>& synonyms) {
  const size_t length = std::min({heading.find('('), heading.find('['), heading.size()});
  if (length > kMaxColumnNameLength) return {};
  std::string name = reports::lower(heading.substr(0, length));
  for (char& c : name) c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : ' ';
  name = reports::trim(name);
  std::ranges::replace(name, ' ', '_');
  if (name.starts_with("price_") && name.size() == std::string_view("price_eur").size()) return "price";
  return synonyms.contains(name) ? synonyms.at(name) : name;
}

Cells column_names(const Cells& headings, const std::map<std::string, std::string>& synonyms) {
  Cells names;
  for (const std::string& heading : headings) names.push_back(column_name(heading, synonyms));
  // A column that has the name itself outranks a synonym of it.
  std::set<std::string> own_names;
  for (const std::string& heading : headings) own_names.insert(column_name(heading, {}));
  for (size_t i = 0; i < names.size(); ++i) {
    if (column_name(headings[i], {}) != names[i] && own_names.contains(names[i])) names[i].clear();
  }
  return names;
}

std::string origin_of(const std::string& file, size_t row) { return fmt::format("{}, row {}", file, row); }

std::map<std::string, std::string> headings_by_name(const Grid& grid, const Cells& names, const std::string& file) {
  std::map<std::string, std::string> headings;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty() || headings.emplace(names[i], grid.headings.cells[i]).second) continue;
    throw InputError(fmt::format("{}: two columns both mean {}. Remove or rename one.",
                                 origin_of(file, grid.headings.number), reports::in_quotes(names[i])));
  }
  return headings;
}

/// "#1" numbers a row, and "#REF!" is a formula's error.
bool is_comment(const std::string& cell) {
  return cell.starts_with('#') && !matches(cell.substr(0, 10), R"(^#(\d|n/a$|[a-z/0]+[!?]$))");
}

void read_rows(const std::string& text, const std::string& file, size_t max_cells, Grid& grid) {
  CsvReader reader(text, grid.separator);
  while (reader.row_number() < grid.headings.number) reader.next();
  const Cells headings = cleaned(grid.headings.cells);
  size_t filled = 0;
  while (auto read = reader.next()) {
    if (reader.row_number() > kMaxRows)
      throw InputError(file + ": past the limit of 2,000,000 rows. Check that it is the right file.");
    Cells cells = cleaned(std::move(*read));
    if (cells.empty() || is_comment(cells.front()) || cells == headings) continue;
    // No cell holds a tab, so a further cell is a column without a heading, as on a web page.
    if (grid.separator == '\t') grid.headings.cells.resize(std::max(grid.headings.cells.size(), cells.size()));
    if (const size_t width = grid.headings.cells.size(); cells.size() > width) {
      throw InputError(fmt::format("{}: has {} cells under {} headings. Put quotes around any cell that holds '{}'.",
                                   origin_of(file, reader.row_number()), cells.size(), width, grid.separator));
    }
    filled += cells.size();
    if (filled > max_cells) {
      throw InputError(fmt::format("{}: past the limit of {} cells. Check that it is the right file.", file,
                                   reports::format_number(static_cast<double>(max_cells))));
    }
    grid.rows.push_back({reader.row_number(), std::move(cells)});
  }
  if (!reader.problem().empty()) throw InputError(origin_of(file, reader.row_number()) + ": " + reader.problem());
}

}  // namespace

GridSearch find_grid(const std::string& text, const std::string& file, const std::function<int(const Cells&)>& score,
                     size_t max_cells) {
  if (text.starts_with("PK\x03\x04") || text.find('\0') != std::string::npos)
    throw InputError(file + ": is a workbook or another binary file. Save the sheet as CSV.");
  GridSearch search;
  int best = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvReader reader(text, separator);
    auto row = reader.next();
    for (; row && reader.row_number() <= kMaxTitleRows; row = reader.next()) {
      Cells headings = cleaned(*row);
      const int own = score(headings);
      if (own <= best) continue;
      best = own;
      // A spreadsheet saves an empty heading over a column that has none.
      headings.resize(row->size());
      search.grid = Grid{separator, {reader.row_number(), std::move(headings)}};
    }
    // With the wrong separator even a sound file can have a problem, so one is named only if no separator works.
    if (!row && search.problem.empty() && !reader.problem().empty())
      search.problem = fmt::format(" Reading stopped at row {}: {}", reader.row_number(), reader.problem());
  }
  if (search.grid) read_rows(text, file, max_cells, *search.grid);
  return search;
}

Sheet read_sheet(const std::string& text, const std::string& file, const std::vector<std::string>& required,
                 const std::map<std::string, std::string>& synonyms, size_t max_cells) {
  const auto has_required = [&](const Cells& headings) {
    const Cells names = column_names(headings, synonyms);
    return std::ranges::all_of(required,
                               [&names](const std::string& name) { return std::ranges::count(names, name) > 0; });
  };
  auto [grid, problem] = find_grid(text, file, has_required, max_cells);
  if (!grid) {
    throw InputError(fmt::format("{}: no row has the headings {}. Add a heading row above the data.{}", file,
                                 reports::join(required, " and "), problem));
  }
  const Cells names = column_names(grid->headings.cells, synonyms);
  Sheet sheet{grid->separator, headings_by_name(*grid, names, file)};
  for (GridRow& read : grid->rows) {
    SheetRow row{origin_of(file, read.number)};
    for (size_t i = 0; i < read.cells.size(); ++i) {
      if (!names[i].empty() && !read.cells[i].empty()) row.cells[names[i]] = std::move(read.cells[i]);
    }
    if (!row.cells.empty()) sheet.rows.push_back(std::move(row));
  }
  return sheet;
}

}  // namespace planner
