// The shopping list. plan_summary.h declares it.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "planner/views/labels.h"
#include "planner/views/plan_summary.h"
#include "planner/views/screen.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace reports;

constexpr size_t kNameWidth = 52;

std::string price_cell(const Part& part, const Currency& currency) {
  if (part.owned) return "owned";
  if (!part.unit_price) return "unknown";
  return unit_price_text(part, currency);
}

std::string local_price_cell(Part part, const Plan& plan) {
  if (part.unit_price) part.unit_price = plan.local_prices->unit_price(part, *plan.conditions.currency);
  return price_cell(part, *plan.local_prices->currency);
}

std::string price_date_cell(const Part& part) {
  if (part.owned) return "";
  if (part.price_date) return *part.price_date;
  if (part.unit_price) return "your price";
  return "";
}

/// Whether the buyer's own price differs from the one that the plan is in.
bool has_local_column(const Plan& plan) {
  return plan.local_prices && (plan.local_prices->vat > 0.0 || plan.local_prices->currency != plan.conditions.currency);
}

std::vector<std::string> part_row(const Part& part, const Plan& plan, bool in_full) {
  const bool is_machine = plan.is_whole_machine && part.kind == Kind::gpu;
  const std::string name = in_full ? name_text(part) : shortened(name_text(part), kNameWidth);
  std::vector<std::string> row{is_machine ? "Computer" : title_of(part.kind), name, std::to_string(part.count),
                               price_cell(part, *plan.conditions.currency)};
  if (has_local_column(plan)) row.push_back(local_price_cell(part, plan));
  if (in_full) row.push_back(price_date_cell(part));
  return row;
}

/// The figure of a part that the rules rest on most.
std::string size_cell(const Part& part) {
  if (part.kind == Kind::gpu || part.kind == Kind::cpu) return watts_text(peak_watts(part)) + (part.watts ? "" : "?");
  if (part.kind == Kind::psu) return part.watts ? watts_text(*part.watts) : "unknown";
  if (part.kind != Kind::ram && part.kind != Kind::storage) return "";
  if (!part.gb) return "unknown";
  if (part.modules > 1) return fmt::format("{}x{:g} GB", *part.modules, *part.gb / *part.modules);
  return *part.gb >= 1000 && part.kind == Kind::storage ? fmt::format("{:g} TB", *part.gb / 1000)
                                                        : fmt::format("{:g} GB", *part.gb);
}

std::vector<std::string> echo_row(const EchoedLine& line, const Plan& plan, size_t name_width) {
  const std::string number = std::to_string(line.number);
  if (!line.part) return {number, line.outcome, shortened(line.text, name_width)};
  const Part& part = plan.build.parts.at(*line.part);
  std::vector<std::string> row = part_row(part, plan, /*in_full=*/false);
  row[1] = shortened(name_text(part), name_width) + (part.unverified ? " *" : "");
  row[2] = std::to_string(line.count);
  row.insert(row.begin() + 2, size_cell(part));
  row.insert(row.begin(), number);
  return row;
}

std::string echo_legend(const std::vector<Part>& parts) {
  std::vector<std::string> marks;
  if (std::ranges::any_of(parts, &Part::unverified)) marks.emplace_back("* unverified specs");
  if (std::ranges::any_of(parts, &Part::price_estimated)) marks.emplace_back("~ estimated price");
  return marks.empty() ? "" : "(" + join(marks) + ")";
}

}  // namespace

Table echo_table(const Plan& plan, size_t max_rows, bool in_full) {
  Table table{{{"Line", true}, {"Part"}, {"Read as"}, {"Size", true}, {"Count", true}, {"Each", true}}};
  if (has_local_column(plan)) table.columns.push_back({plan.local_prices->vat > 0.0 ? "With VAT" : "Converted", true});
  const size_t name_width = has_local_column(plan) ? 33 : 45;
  const std::vector<EchoedLine>& lines = plan.build.echo;
  const size_t shown = lines.size() <= max_rows ? lines.size() : max_rows - 1;
  for (size_t i = 0; i < shown; ++i) {
    table.rows.push_back(echo_row(lines[i], plan, name_width));
    if (!in_full || !lines[i].part) continue;
    // The line as it was written goes above its reading.
    const std::string number = std::exchange(table.rows.back().front(), "");
    table.rows.insert(table.rows.end() - 1, {number, "you wrote", shortened(lines[i].text, name_width)});
  }
  if (shown < lines.size())
    table.rows.push_back({"", "", fmt::format("and {} more (--details)", lines.size() - shown)});
  table.rows.push_back(
      {"", "Total", echo_legend(plan.build.parts), "", "", price_text(plan.total_price, *plan.conditions.currency)});
  if (has_local_column(plan)) table.rows.back().push_back(purchase_text(plan, plan.build, plan.total_price));
  return table;
}

Table parts_table(const Plan& plan, size_t max_rows, bool in_full) {
  Table table{{{"Part"}, {"Name"}, {"Count", true}, {"Each", true}}};
  if (has_local_column(plan)) table.columns.push_back({plan.local_prices->vat > 0.0 ? "With VAT" : "Converted", true});
  if (in_full) table.columns.push_back({"Price date"});
  const std::vector<Part>& parts = plan.build.parts;
  const size_t shown = parts.size() <= max_rows ? parts.size() : max_rows - 1;
  for (size_t i = 0; i < shown; ++i) table.rows.push_back(part_row(parts[i], plan, in_full));
  if (shown < parts.size()) table.rows.push_back({"", fmt::format("and {} more (--details)", parts.size() - shown)});

  const bool has_estimates =
      std::ranges::any_of(parts, [](const Part& part) { return part.price_estimated && !part.owned; });
  table.rows.push_back({"Total", has_estimates && !in_full ? "(~ marks an estimated price)" : "", "",
                        price_text(plan.total_price, *plan.conditions.currency)});
  if (has_local_column(plan)) table.rows.back().push_back(purchase_text(plan, plan.build, plan.total_price));
  return table;
}

}  // namespace planner
