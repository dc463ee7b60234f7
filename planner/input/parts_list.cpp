#include "planner/input/parts_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/lists/list_formats.h"
#include "planner/lists/list_prices.h"

namespace planner {
namespace {

reports::Json part_of(const ListRow& row, const std::optional<double>& price) {
  reports::Json part{{"kind", reports::name_of(row.kind.value_or(Kind::other))}, {"name", row.name}};
  part["count"] = row.count.value_or(1);
  if (price) part["unit_price"] = *price;
  part.update(row.facts);
  return part;
}

/// PCPartPicker gives each card its own line. Returns the part's index.
size_t add_part(const ListRow& row, const reports::Json& part, BuildFile& file) {
  const auto same = std::ranges::find_if(file.lines, [&part](const BuildFile::Line& line) {
    reports::Json other = line.part;
    other["count"] = part["count"];
    return part["kind"] == "gpu" && other == part;
  });
  if (same == file.lines.end()) {
    file.lines.push_back({row.origin, part});
    return file.lines.size() - 1;
  }
  same->part["count"] = same->part["count"].get<int>() + part["count"].get<int>();
  return static_cast<size_t>(same - file.lines.begin());
}

/// Empty for a line that needs no echo.
std::string outcome_of(const ListRow& row) {
  if (row.role == RowRole::unread || row.role == RowRole::prose) return "not read";
  if (row.role == RowRole::part) return "a count of 0";
  if (row.role == RowRole::remark || row.prices.empty()) return "";
  return row.role == RowRole::sum ? "a total" : "not counted";
}

/// PCPartPicker's Canadian and Australian sites write their own dollars as "$".
const Currency* currency_of_site(const std::string& text, const Currency* named) {
  if (named != &us_dollar()) return named;
  for (const auto& [site, code] :
       {std::pair("//ca.pcpartpicker.com", "CAD"), std::pair("//au.pcpartpicker.com", "AUD")}) {
    if (text.find(site) != std::string::npos) return find_currency(code);
  }
  return named;
}

}  // namespace

BuildFile read_parts_list(const std::string& text, const std::string& file) {
  ListRows list = read_list_rows(text, file);
  const ListPrices prices = settle_prices(list);
  BuildFile read{.name = file,
                 .circuit = list.circuit,
                 .free_slots_between = list.free_slots_between,
                 .currency = currency_of_site(text, prices.currency),
                 .findings = list.findings};
  if (prices.total_differs) read.findings.push_back(*prices.total_differs);
  for (size_t i = 0; i < list.rows.size(); ++i) {
    const ListRow& row = list.rows[i];
    EchoedLine line{.number = row.number, .text = row.text, .count = row.count.value_or(1)};
    if (row.role == RowRole::part && row.count != 0) {
      line.part = add_part(row, part_of(row, prices.each[i]), read);
    } else {
      line.outcome = outcome_of(row);
    }
    if (line.part || !line.outcome.empty()) read.echo.push_back(line);
  }
  if (prices.are_line_totals) {
    read.findings.push_back(
        {.code = "prices_per_line",
         .severity = reports::Severity::note,
         .message = "The list's own total shows that each price is for its whole line, and not for one unit.",
         .remedy = "The prices shown here are for one unit."});
  }
  return read;
}

}  // namespace planner
