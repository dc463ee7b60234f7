#include "planner/views/list_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "planner/catalog/name_specs.h"
#include "planner/input/build_file.h"
#include "planner/views/labels.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace reports;

/// More units than this share one row.
constexpr int kMaxRepeats = 8;

struct ListedKind {
  Kind kind;
  const char* title;
};

/// In PCPartPicker's order and words.
constexpr std::array<ListedKind, kKinds> kListedKinds{{{Kind::cpu, "CPU"},
                                                       {Kind::cooler, "CPU Cooler"},
                                                       {Kind::motherboard, "Motherboard"},
                                                       {Kind::ram, "Memory"},
                                                       {Kind::storage, "Storage"},
                                                       {Kind::gpu, "Video Card"},
                                                       {Kind::computer_case, "Case"},
                                                       {Kind::psu, "Power Supply"},
                                                       {Kind::other, "Accessory"}}};

/// For a part that the user described, and whose name alone would not say so.
Part with_size_in_name(Part part) {
  if (part.spec_source) return part;
  Part by_name{part.kind, part.name};
  read_specs_from_name(by_name);
  const bool is_rated = part.kind == Kind::gpu || part.kind == Kind::cpu || part.kind == Kind::psu;
  if (part.gb && !by_name.gb) part.name = trim(fmt::format("{} {:g} GB", part.name, *part.gb));
  if (is_rated && part.watts && !by_name.watts) part.name = trim(fmt::format("{} {:g} W", part.name, *part.watts));
  return part;
}

void add_rows(const Part& part, const char* title, const Currency& currency, Table& table) {
  std::string item = name_text(with_size_in_name(part));
  if (part.power_cap_w) item += fmt::format(" (capped at {:.0f} W)", *part.power_cap_w);
  std::string price = part.owned ? "Purchased" : "";
  if (part.unit_price && !part.owned) {
    price = format_money(*part.unit_price, currency, 2);
    if (part.count > kMaxRepeats) price += " each";
    if (part.price_estimated) price += " (estimated)";
  }
  if (part.count > kMaxRepeats) {
    table.rows.push_back({fmt::format("{} x {}", part.count, title), item, price});
  } else {
    table.rows.insert(table.rows.end(), static_cast<size_t>(part.count), {title, item, price});
  }
}

/// What `check` makes of the part's kind and name alone.
Json facts_of_name(const Part& part, const Catalog& catalog) {
  const BuildFile file{.lines = {{"", {{"kind", name_of(part.kind)}, {"name", part.name}}}}};
  try {
    return part_to_json(resolve(file, catalog).parts.front());
  } catch (const InputError&) {
    // Such a card is described by its facts alone.
    return Json::object();
  }
}

Json facts_beyond_name(const Part& part, const std::vector<std::string>& written, const Catalog& catalog) {
  const Json by_name = facts_of_name(part, catalog);
  Json unwritten = part_to_json(part);
  for (const std::string& column : written) unwritten.erase(column);
  // The price has its column under another name, and the reason is not a fact.
  unwritten.erase("unit_price");
  unwritten.erase("reason");
  Json facts = Json::object();
  for (const auto& [key, value] : unwritten.items()) {
    // The row's price resets these two.
    const bool is_of_price = key == "used" || key == "price_estimated";
    if (is_of_price || !by_name.contains(key) || by_name[key] != value) facts[key] = value;
  }
  // With either of these, a row is taken to hold all its facts.
  if (facts.contains("chip") || facts.contains("spec_source")) facts.update(unwritten);
  return facts;
}

Scalar cell_of(const Json& value) {
  if (value.is_null()) return std::string();
  return value.is_string() ? value.get<std::string>() : compact_json(value);
}

void add_fact_columns(const Plan& plan, const Catalog& catalog, Records& records) {
  const std::vector<std::string> written = records.columns;
  std::vector<Json> facts;
  for (const Part& part : plan.build.parts) {
    for (const auto& item : facts.emplace_back(facts_beyond_name(part, written, catalog)).items()) {
      if (std::ranges::count(records.columns, item.key()) == 0) records.columns.push_back(item.key());
    }
  }
  for (size_t row = 0; row < facts.size(); ++row) {
    for (size_t column = written.size(); column < records.columns.size(); ++column)
      records.rows[row].push_back(cell_of(facts[row].value(records.columns[column], Json())));
  }
}

}  // namespace

Table shareable_list(const Plan& plan) {
  const Currency& currency = *plan.conditions.currency;
  Table table{{{.title = "Type", .strong = true}, {"Item"}, {"Price"}}};
  for (const auto& [kind, title] : kListedKinds) {
    for (const Part& part : plan.build.parts) {
      if (part.kind == kind) add_rows(part, title, currency, table);
    }
  }
  if (plan.total_price) table.rows.push_back({"Total", "", format_money(*plan.total_price, currency, 2)});
  return table;
}

Records part_records(const Plan& plan, const Catalog& catalog) {
  Records records{{"kind", "name", "count", "price", "currency", "price_date", "source", "owned", "watts", "gb",
                   "power_cap_w", "free_slots_between", "circuit", "simulated"}};
  for (const Part& part : plan.build.parts) {
    std::optional<int64_t> free_slots;
    if (part.kind == Kind::gpu) free_slots = plan.build.free_slots_between;
    records.rows.push_back({name_of(part.kind), part.name, int64_t{part.count}, cell_or_empty(part.unit_price),
                            plan.conditions.currency->code, cell_or_empty(part.price_date), cell_or_empty(part.source),
                            part.owned, cell_or_empty(part.watts), cell_or_empty(part.gb),
                            cell_or_empty(part.power_cap_w), cell_or_empty(free_slots), plan.conditions.circuit.name(),
                            plan.simulated});
  }
  add_fact_columns(plan, catalog, records);
  return records;
}

}  // namespace planner
