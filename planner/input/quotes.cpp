#include "planner/input/quotes.h"

#include <fmt/core.h>

#include <cmath>

#include "planner/catalog/dates.h"
#include "planner/catalog/ready_made.h"
#include "planner/input/build_file.h"
#include "planner/lists/list_amounts.h"
#include "planner/lists/list_remarks.h"
#include "planner/lists/list_words.h"
#include "planner/lists/spreadsheet.h"
#include "reports/support/files.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::InputError;
using reports::lower;

constexpr size_t kMaxQuotes = 2000;

const std::map<std::string, std::string>& column_synonyms() {
  static const std::map<std::string, std::string> synonyms{
      {"type", "kind"},      {"category", "kind"},    {"component", "kind"},   {"item", "name"},
      {"part", "name"},      {"product", "name"},     {"model", "name"},       {"qty", "count"},
      {"quantity", "count"}, {"unit_price", "price"}, {"price_each", "price"}, {"cost", "price"},
      {"date", "price_date"}};
  return synonyms;
}

Kind read_kind(const SheetRow& row) {
  if (const auto label = read_label(row["kind"])) return label->kind.value_or(Kind::other);
  throw InputError(fmt::format("{}: the kind is {}. Give one of: {}.", row.origin, reports::in_quotes(row["kind"]),
                               reports::join(names_of(Kind{}))));
}

/// A row that sums the list, and is not a part.
bool is_total(const SheetRow& row) {
  if (row["kind"].empty() && row["name"].empty()) return row.cells.size() == 1 && row.cells.contains("price");
  return summary_role(row["kind"]) == RowRole::sum || summary_role(row["name"]) == RowRole::sum;
}

std::optional<Amount> read_price(const SheetRow& row, const Sheet& sheet) {
  AmountStyle style{sheet.separator != ',', currency_named_in(sheet.headings.at("price"))};
  if (!row["currency"].empty()) style.currency = &require_currency(row["currency"], row.origin + ", currency");
  const auto price = read_price_cell(row["price"], style, row.origin + ", price");
  return price ? std::optional(price->amount) : std::nullopt;
}

/// The catalog part that a quote names. If the row gives no kind, every kind is searched.
PartLookup find_quoted(const SheetRow& row, const Catalog& catalog) {
  // A machine's name holds its chip's, which would cover other machines too.
  for (const ReadyMade& machine : ready_made_machines()) {
    if (lower(machine.name) == lower(row["name"])) return {.part = Part{Kind::gpu, machine.name}};
  }
  if (!row["kind"].empty()) return catalog.find(read_kind(row), row["name"], row.origin);
  PartLookup best{.problem =
                      fmt::format("{}: {} does not match exactly one part in the catalog. See `gpuplan catalog list`.",
                                  row.origin, reports::in_quotes(row["name"]))};
  for (size_t kind = 0; kind < kKinds; ++kind) {
    PartLookup found = catalog.find(static_cast<Kind>(kind), row["name"], row.origin);
    if (found.part && !found.approximate) return found;
    if (found.part && !best.part) best = found;
  }
  return best;
}

/// One row of a quotes file, with the catalog part that it names.
struct Quote {
  const SheetRow& row;
  const PartLookup& found;
  /// In the catalog's currency.
  double price = 0;

  /// A quote that names a chip covers all cards with that chip.
  bool is_for_chip() const {
    return found.part && found.part->spec != nullptr && found.part->name == found.part->spec->name;
  }

  bool covers(const Part& part) const {
    if (lower(part.name) == lower(row["name"])) return true;
    if (!is_for_chip()) return found.part && part.name == found.part->name;
    return part.spec == found.part->spec && (part.spec->unified_gb.empty() || part.gb == found.part->gb);
  }

  /// For a chip's quote, this card's catalog price as a multiple of the chip's. Otherwise 1.
  double premium_of(const Part& card) const {
    if (!is_for_chip() || found.part->unit_price <= 0.0) return 1;
    return card.unit_price.value_or(0) / *found.part->unit_price;
  }
};

void set_price(Part& part, const Quote& quote) {
  const std::string date = quote.row["price_date"];
  part.unit_price = quote.price;
  part.price_date.reset();
  if (!date.empty()) part.price_date = format_date(parse_date(date, quote.row.origin + ", date"));
  part.source = "Your quote";
  part.price_estimated = false;
  // A part that has a quote can be ordered, so the search may choose it without --used.
  part.used = false;
}

/// A chip's quote is for its ordinary cards. More expensive ones, such as liquid-cooled cards, keep their premium.
void set_catalog_price(Part& part, const Quote& quote) {
  const double premium = quote.premium_of(part);
  const bool was_used = part.used;
  set_price(part, quote);
  if (premium <= 1) return;
  part.unit_price = std::round(quote.price * premium);
  part.source = "Estimate: your quote for the chip, with this card's usual premium";
  part.price_estimated = true;
  part.used = was_used;
}

void apply_quote(const Quote& quote, Catalog& catalog, Build* build) {
  bool applied = false;
  for (Part& part : catalog.parts) {
    if (!quote.covers(part)) continue;
    set_catalog_price(part, quote);
    applied = true;
  }
  if (build != nullptr) {
    for (Part& part : build->parts) {
      if (!quote.covers(part)) continue;
      set_price(part, quote);
      applied = true;
    }
  }
  if (applied) return;
  if (!quote.found.part) throw InputError(quote.found.problem);
  set_price(catalog.parts.emplace_back(*quote.found.part), quote);
}

}  // namespace

std::vector<reports::Finding> apply_quotes(const std::string& path, Catalog& catalog, Build* build) {
  const Sheet sheet = read_sheet(reports::read_text_file(path), path, {"name", "price"}, column_synonyms());
  if (sheet.rows.empty()) throw InputError(path + ": lists no quotes. Add a row under the headings.");
  if (sheet.rows.size() > kMaxQuotes)
    throw InputError(path + ": past the limit of 2,000 quotes. Keep those that you would buy.");
  std::vector<reports::Finding> notes;
  for (const SheetRow& row : sheet.rows) {
    if (is_total(row)) continue;
    const auto price = read_price(row, sheet);
    if (!price || row["name"].empty())
      throw InputError(row.origin + ": a quote needs a name and a price. Fill in or remove the row.");
    const PartLookup found = find_quoted(row, catalog);
    const double rounded_price = std::round(price->in(*catalog.currency) * 100) / 100;
    apply_quote({row, found, rounded_price}, catalog, build);
    if (found.part && found.approximate) notes.push_back(loose_match_note(row["name"], found));
  }
  return notes;
}

}  // namespace planner
