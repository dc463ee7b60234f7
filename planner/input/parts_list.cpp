#include "planner/input/parts_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/dates.h"
#include "planner/input/spreadsheet.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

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
  static const std::map<Kind, std::vector<std::string>> kSynonyms{
      {Kind::gpu, {"video card", "graphics card"}},
      {Kind::cpu, {"processor"}},
      {Kind::motherboard, {"mainboard", "board"}},
      {Kind::ram, {"memory"}},
      {Kind::storage, {"ssd", "hdd", "nvme", "disk", "drive"}},
      {Kind::psu, {"power supply"}},
      {Kind::cooler, {"cpu cooler"}},
      {Kind::computer_case, {"chassis"}},
      {Kind::other, {"monitor", "keyboard", "mouse", "fan", "case fan", "riser", "ups", "extra"}}};
  const std::string word = lower(row["kind"]);
  for (const auto& [kind, synonyms] : kSynonyms) {
    if (word == reports::name_of(kind) || std::ranges::count(synonyms, word) > 0) return kind;
  }
  throw InputError(fmt::format("{}: the kind is {}. Give one of: {}.", row.origin,
                               word.empty() ? "empty" : reports::in_quotes(row["kind"]),
                               reports::join(names_of(Kind{}))));
}

/// A sum under the list, which is not a part.
bool is_total(const SheetRow& row) {
  std::string label = lower(row["kind"].empty() ? row["name"] : row["kind"]);
  std::erase(label, ':');
  return label == "total" || label == "subtotal" || label == "grand total" || label == "sum" ||
         (label.empty() && row.cells.size() == 1 && row.cells.contains("price"));
}

std::optional<Amount> read_price(const SheetRow& row, const Sheet& sheet) {
  const std::string text = row["price"];
  const std::string word = lower(text);
  if (word.empty() || word == "-" || word == "n/a" || word == "?") return std::nullopt;
  Amount amount = parse_amount(text, row.origin + ", price");
  if (!row["currency"].empty()) amount.currency = &require_currency(row["currency"], row.origin + ", currency");
  if (amount.currency == nullptr) amount.currency = currency_named_in(sheet.headings.at("price"));
  // Where the comma is the decimal mark, "1.299" is over a thousand. No part is priced to three places.
  const bool decimal_comma = sheet.separator != ',' || (amount.currency != nullptr && amount.currency->code == "EUR");
  if (has_three_places(text) && decimal_comma && amount.value >= 1 && amount.value < 1000)
    amount.value = std::round(amount.value * 1000);
  return amount;
}

reports::Json read_fact(const std::string& key, const std::string& text) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes" || word == "false" || word == "no") return word == "true" || word == "yes";
  if (word.ends_with('%')) return reports::read_number(word.substr(0, word.size() - 1)).value_or(-1) / 100;
  const bool is_text = key == "socket" || key == "source" || key == "price_date" || key == "reason";
  const auto number = is_text ? std::nullopt : reports::read_number(word.substr(0, word.find_last_not_of("wgbm ") + 1));
  return number ? reports::Json(*number) : reports::Json(text);
}

void set_price(Part& part, double price, const SheetRow& row) {
  part.unit_price = price;
  part.price_date = row["price_date"].empty()
                        ? std::nullopt
                        : std::optional(format_date(parse_date(row["price_date"], row.origin + ", date")));
  part.source = "Your quote";
  part.price_estimated = false;
  // A quoted part can be ordered.
  part.used = false;
}

/// The catalog part that a quote names, whatever its kind if the row does not say.
Lookup find_quoted(const SheetRow& row, const Catalog& catalog) {
  if (!row["kind"].empty()) return catalog.find(read_kind(row), row["name"], row.origin);
  Lookup best{.problem = fmt::format("{}: {} names no one part of the catalog. See `gpuplan catalog list`.", row.origin,
                                     reports::in_quotes(row["name"]))};
  for (size_t kind = 0; kind < kKinds; ++kind) {
    Lookup found = catalog.find(static_cast<Kind>(kind), row["name"], row.origin);
    if (found.part && !found.loose) return found;
    if (found.part && !best.part) best = found;
  }
  return best;
}

void apply_quote(const SheetRow& row, const Lookup& found, double price, Catalog& catalog, Build* build) {
  // A chip's name stands for all its cards.
  const bool whole_chip = found.part && found.part->spec != nullptr && found.part->name == found.part->spec->name;
  const auto is_quoted = [&](const Part& part) {
    return lower(part.name) == lower(row["name"]) ||
           (found.part && (whole_chip ? part.spec == found.part->spec : part.name == found.part->name));
  };
  const bool had_price = found.part && found.part->unit_price > 0.0;
  bool applied = false;
  for (Part& part : catalog.parts) {
    if (!is_quoted(part)) continue;
    applied = true;
    // A chip's quote is for its ordinary cards. Dearer kinds, such as liquid-cooled ones, keep their premium.
    const double premium =
        whole_chip && had_price ? part.unit_price.value_or(0) / found.part->unit_price.value_or(1) : 1;
    const bool was_used = part.used;
    set_price(part, premium > 1 ? std::round(price * premium) : price, row);
    if (premium <= 1) continue;
    part.source = "Estimate: your quote for the chip, with this card's usual premium";
    part.price_estimated = true;
    part.used = was_used;
  }
  for (Part& part : build == nullptr ? std::span<Part>() : std::span(build->parts)) {
    if (!is_quoted(part)) continue;
    applied = true;
    set_price(part, price, row);
  }
  if (applied) return;
  if (!found.part) throw InputError(found.problem);
  set_price(catalog.parts.emplace_back(*found.part), price, row);
}

}  // namespace

BuildFile read_parts_list(const std::string& text, const std::string& file) {
  const Sheet sheet = read_sheet(text, file, {"kind", "name"}, column_synonyms());
  BuildFile list{file};
  for (const SheetRow& row : sheet.rows) {
    if (is_total(row)) continue;
    reports::Json part{{"kind", reports::name_of(read_kind(row))}, {"name", row["name"]}};
    std::string count = lower(row["count"]);
    std::erase(count, 'x');
    if (!count.empty()) part["count"] = reports::parse_count(count, row.origin + ", count", 0, 64);
    if (part.value("count", 1) == 0) continue;
    if (const auto price = read_price(row, sheet)) {
      if (list.currency == nullptr) list.currency = price->currency;
      part["unit_price"] = list.currency == nullptr ? price->value : price->in(*list.currency);
    }
    for (const auto& [key, cell] : row.cells) {
      if (!part.contains(key) && is_part_key(key)) part[key] = read_fact(key, cell);
    }
    if (!row["circuit"].empty()) list.circuit = parse_circuit(row["circuit"], row.origin + ", circuit");
    if (!row["free_slots_between"].empty())
      list.free_slots_between =
          reports::parse_count(row["free_slots_between"], row.origin + ", free_slots_between", 0, 8);
    if (lower(row["kind"]) == "riser") part["riser"] = true;
    list.lines.push_back({row.origin, part});
  }
  return list;
}

std::vector<reports::Finding> apply_quotes(const std::string& path, Catalog& catalog, Build* build) {
  const Sheet sheet = read_sheet(reports::read_text_file(path), path, {"name", "price"}, column_synonyms());
  if (sheet.rows.empty()) throw InputError(path + ": lists no quotes. Add a row under the headings.");
  std::vector<reports::Finding> notes;
  if (sheet.rows.size() > kMaxQuotes)
    throw InputError(path + ": past the limit of 2,000 quotes. Keep those that you would buy.");
  for (const SheetRow& row : sheet.rows) {
    if (is_total(row)) continue;
    const auto price = read_price(row, sheet);
    if (!price || row["name"].empty())
      throw InputError(row.origin + ": a quote needs a name and a price. Fill in or remove the row.");
    const Lookup found = find_quoted(row, catalog);
    apply_quote(row, found, std::round(price->in(*catalog.currency) * 100) / 100, catalog, build);
    if (found.part && found.loose) notes.push_back(loose_match_note(row["name"], *found.part));
  }
  return notes;
}

}  // namespace planner
