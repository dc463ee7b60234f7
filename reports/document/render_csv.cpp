#include "reports/document/render.h"
#include "reports/support/csv.h"
#include "reports/support/text.h"

namespace reports {
namespace {

std::string csv_cell(const Scalar& value) {
  if (!std::holds_alternative<std::string>(value)) return to_text(value);
  std::string text = trim(printable(std::get<std::string>(value)));
  // A spreadsheet would run text that starts like a formula.
  if (text.find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return quote_csv_cell(text);
}

}  // namespace

std::string render_csv(const Document& document) {
  std::string out = join(document.records.columns, ",") + '\n';
  for (const auto& row : document.records.rows) {
    std::vector<std::string> cells;
    cells.reserve(row.size());
    for (const Scalar& value : row) cells.push_back(csv_cell(value));
    out += join(cells, ",") + '\n';
  }
  return out;
}

}  // namespace reports
