#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace planner {

using Cells = std::vector<std::string>;

struct GridRow {
  /// As a spreadsheet counts its rows.
  size_t number = 0;
  /// Trimmed. The empty cells at the end of a row may be left out.
  Cells cells;

  std::string operator[](size_t column) const { return column < cells.size() ? cells[column] : ""; }
};

struct Grid {
  char separator = ',';
  GridRow headings;
  std::vector<GridRow> rows;
};

struct GridSearch {
  std::optional<Grid> grid;
  /// If there is none because the text cannot be read: a sentence that says why.
  std::string problem;
};

inline constexpr size_t kMaxSheetCells = 200'000;

/// Reads CSV as spreadsheets save it, with any separator, and with titles, comments and blank rows. The heading row is
/// the first with the highest `score`, which must be above zero. Throws InputError.
GridSearch find_grid(const std::string& text, const std::string& file, const std::function<int(const Cells&)>& score,
                     size_t max_cells = kMaxSheetCells);

struct SheetRow {
  /// "list.csv, row 7", counted as a spreadsheet counts them.
  std::string origin;
  /// Trimmed, by column name. Empty cells are left out.
  std::map<std::string, std::string> cells;

  std::string operator[](const std::string& column) const { return cells.contains(column) ? cells.at(column) : ""; }
};

struct Sheet {
  char separator = ',';
  /// Each column's heading as it was written.
  std::map<std::string, std::string> headings;
  std::vector<SheetRow> rows;
};

/// As `find_grid`. Columns are named in lower case with underscores, and then renamed by `synonyms`.
/// The heading row is the first that has all the `required` columns. Throws InputError.
Sheet read_sheet(const std::string& text, const std::string& file, const std::vector<std::string>& required,
                 const std::map<std::string, std::string>& synonyms = {}, size_t max_cells = kMaxSheetCells);

}  // namespace planner
