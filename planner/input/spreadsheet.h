#pragma once

#include <map>
#include <string>
#include <vector>

namespace planner {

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

/// Reads CSV as spreadsheets save it, with any separator, and with titles, comments and blank rows.
/// Columns are named in lower case with underscores, and then renamed by `synonyms`.
/// The heading row is the first that has all the `required` columns. Throws InputError.
Sheet read_sheet(const std::string& text, const std::string& file, const std::vector<std::string>& required,
                 const std::map<std::string, std::string>& synonyms = {}, size_t max_cells = 200'000);

}  // namespace planner
