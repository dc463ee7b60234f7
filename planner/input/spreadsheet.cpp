#include "planner/input/spreadsheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "reports/support/csv.h"
#include "reports/support/errors.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::CsvReader;
using reports::InputError;
using Cells = std::vector<std::string>;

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

/// The heading row, and the name that each of its columns goes by.
struct Header {
  char separator = ',';
  Cells headings;
  Cells names;
};

std::string origin_of(const std::string& file, const CsvReader& reader) {
  return fmt::format("{}, row {}", file, reader.row_number());
}

std::map<std::string, std::string> headings_by_name(const Header& header, const std::string& origin) {
  std::map<std::string, std::string> headings;
  for (size_t i = 0; i < header.names.size(); ++i) {
    const std::string& name = header.names[i];
    if (name.empty() || headings.emplace(name, header.headings[i]).second) continue;
    throw InputError(
        fmt::format("{}: two columns both mean {}. Remove or rename one.", origin, reports::in_quotes(name)));
  }
  return headings;
}

SheetRow named_cells(const Cells& cells, const Header& header, const std::string& origin) {
  if (cells.size() > header.names.size()) {
    throw InputError(fmt::format("{}: has {} cells under {} headings. Put quotes around any cell that holds '{}'.",
                                 origin, cells.size(), header.names.size(), header.separator));
  }
  SheetRow row{origin};
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!header.names[i].empty() && !cells[i].empty()) row.cells[header.names[i]] = cells[i];
  }
  return row;
}

Sheet read_body(CsvReader& reader, const Header& header, const std::string& file, size_t max_cells) {
  Sheet sheet{header.separator, headings_by_name(header, origin_of(file, reader))};
  size_t filled = 0;
  while (auto read = reader.next()) {
    if (reader.row_number() > kMaxRows)
      throw InputError(file + ": past the limit of 2,000,000 rows. Check that it is the right file.");
    const Cells cells = cleaned(std::move(*read));
    if (cells.empty() || cells.front().starts_with('#') || cells == header.headings) continue;
    SheetRow row = named_cells(cells, header, origin_of(file, reader));
    filled += row.cells.size();
    if (filled > max_cells) {
      throw InputError(fmt::format("{}: past the limit of {} cells. Check that it is the right file.", file,
                                   reports::format_number(static_cast<double>(max_cells))));
    }
    if (!row.cells.empty()) sheet.rows.push_back(std::move(row));
  }
  if (!reader.problem().empty()) throw InputError(origin_of(file, reader) + ": " + reader.problem());
  return sheet;
}

}  // namespace

Sheet read_sheet(const std::string& text, const std::string& file, const std::vector<std::string>& required,
                 const std::map<std::string, std::string>& synonyms, size_t max_cells) {
  if (text.starts_with("PK\x03\x04") || text.find('\0') != std::string::npos) {
    throw InputError(file + ": is a workbook or another binary file. Save the sheet as CSV.");
  }
  // With the wrong separator even a sound file can have a problem, so one is named only if no separator works.
  std::string problem;
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvReader reader(text, separator);
    auto row = reader.next();
    for (; row && reader.row_number() <= kMaxTitleRows; row = reader.next()) {
      const Cells headings = cleaned(*row);
      const Header header{separator, headings, column_names(headings, synonyms)};
      const auto is_there = [&](const std::string& name) { return std::ranges::count(header.names, name) > 0; };
      if (std::ranges::all_of(required, is_there)) return read_body(reader, header, file, max_cells);
    }
    if (!row && problem.empty() && !reader.problem().empty())
      problem = fmt::format(" Reading stopped at row {}: {}", reader.row_number(), reader.problem());
  }
  throw InputError(fmt::format("{}: no row has the headings {}. Add a heading row above the data.{}", file,
                               reports::join(required, " and "), problem));
}

}  // namespace planner
