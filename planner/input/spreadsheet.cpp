#include "planner/input/spreadsheet.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "reports/support/errors.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::InputError;
using Cells = std::vector<std::string>;

constexpr size_t kMaxTitleRows = 50;
constexpr size_t kMaxColumns = 16384;
constexpr size_t kMaxColumnNameLength = 200;
// A spreadsheet may save a million empty rows.
constexpr size_t kMaxRows = 2'000'000;

std::string clean(std::string cell) {
  for (const std::string_view space : {"\xC2\xA0", "\xE2\x80\xAF", "\xEF\xBB\xBF", "\xE2\x80\x8B"}) {
    size_t kept = cell.find(space);
    if (kept == std::string::npos) continue;
    for (size_t at = kept; at < cell.size(); ++kept) {
      const bool found = cell[at] == space.front() && cell.compare(at, space.size(), space) == 0;
      cell[kept] = found ? ' ' : cell[at];
      at += found ? space.size() : 1;
    }
    cell.resize(kept);
  }
  return reports::trim(cell);
}

class RowReader {
 public:
  RowReader(std::string_view text, char separator, std::string_view file)
      : rest_(text), separator_(separator), file_(file) {}

  /// Nothing at the end of the text.
  std::optional<Cells> next() {
    if (rest_.empty()) return std::nullopt;
    ++number;
    Cells cells;
    do {
      if (cells.size() == kMaxColumns) {
        throw InputError(fmt::format("{}, row {}: past the limit of 16,384 columns. Check that it is the right file.",
                                     file_, number));
      }
      cells.push_back(clean(read_cell()));
    } while (take(separator_));
    while (take('\r') && rest_.starts_with('\r') && rest_.substr(1).starts_with('\n')) continue;
    take('\n');
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    return cells;
  }

  size_t number = 0;
  bool quote_left_open = false;

 private:
  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string read_cell() {
    std::string cell;
    while (take(' ')) continue;
    for (bool quoted = take('"'); quoted;) {
      const size_t end = rest_.find('"');
      quote_left_open = end == std::string_view::npos;
      cell += rest_.substr(0, end);
      rest_.remove_prefix(quote_left_open ? rest_.size() : end + 1);
      quoted = take('"');
      if (quoted) cell += '"';
    }
    size_t end = 0;
    while (end < rest_.size() && rest_[end] != separator_ && rest_[end] != '\r' && rest_[end] != '\n') ++end;
    cell += rest_.substr(0, end);
    rest_.remove_prefix(end);
    return cell;
  }

  std::string_view rest_;
  char separator_;
  std::string_view file_;
};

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

Sheet read_body(RowReader& reader, char separator, const Cells& headings, const Cells& names, const std::string& file,
                size_t most_cells) {
  Sheet sheet{separator};
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty() && !sheet.headings.emplace(names[i], headings[i]).second) {
      throw InputError(fmt::format("{}, row {}: two columns both mean {}. Remove or rename one.", file, reader.number,
                                   reports::in_quotes(names[i])));
    }
  }
  size_t filled = 0;
  while (const auto cells = reader.next()) {
    if (reader.number > kMaxRows)
      throw InputError(file + ": past the limit of 2,000,000 rows. Check that it is the right file.");
    if (cells->empty() && !reader.quote_left_open) continue;
    SheetRow row{fmt::format("{}, row {}", file, reader.number)};
    if (reader.quote_left_open) throw InputError(row.origin + ": a quote is opened and never closed. Close it.");
    if (cells->front().starts_with('#') || *cells == headings) continue;
    if (cells->size() > names.size()) {
      throw InputError(fmt::format("{}: has {} cells under {} headings. Put quotes around any cell that holds '{}'.",
                                   row.origin, cells->size(), names.size(), separator));
    }
    for (size_t i = 0; i < cells->size(); ++i) {
      if (!names[i].empty() && !(*cells)[i].empty()) row.cells[names[i]] = (*cells)[i];
    }
    filled += row.cells.size();
    if (filled > most_cells) {
      throw InputError(fmt::format("{}: past the limit of {} cells. Check that it is the right file.", file,
                                   reports::format_number(static_cast<double>(most_cells))));
    }
    if (!row.cells.empty()) sheet.rows.push_back(std::move(row));
  }
  return sheet;
}

}  // namespace

Sheet read_sheet(const std::string& text, const std::string& file, const std::vector<std::string>& required,
                 const std::map<std::string, std::string>& synonyms, size_t most_cells) {
  if (text.starts_with("PK\x03\x04") || text.find('\0') != std::string::npos) {
    throw InputError(file + ": is a workbook or another binary file. Save the sheet as CSV.");
  }
  for (const char separator : {',', ';', '\t', '|'}) {
    RowReader reader(text, separator, file);
    for (auto cells = reader.next(); cells && reader.number <= kMaxTitleRows; cells = reader.next()) {
      const Cells names = column_names(*cells, synonyms);
      const auto is_there = [&](const std::string& name) { return std::ranges::count(names, name) > 0; };
      if (std::ranges::all_of(required, is_there)) return read_body(reader, separator, *cells, names, file, most_cells);
    }
  }
  throw InputError(fmt::format("{}: no row has the headings {}. Add a heading row above the data.", file,
                               reports::join(required, " and ")));
}

}  // namespace planner
