#include "planner/catalog/catalog.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>

#include "planner/catalog/name_facts.h"
#include "reports/gpu/names.h"
#include "reports/support/data_files.h"
#include "reports/support/files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace planner {
namespace {

namespace fs = std::filesystem;
using reports::Json;
using reports::JsonPath;

constexpr size_t kMaxCatalogMib = 512;
constexpr size_t kMaxCatalogValues = 40'000'000;
constexpr size_t kMaxParts = 1'000'000;

double from_usd(double price, const Currency& currency) {
  return std::round(convert(price, us_dollar(), currency) * 100) / 100;
}

void add_parts(const Json& json, const std::string& file, Catalog& catalog) {
  const JsonPath root{nullptr, file};
  const JsonPath list{&root, "parts"};
  if (!json.contains("parts") || !json["parts"].is_array()) list.fail("must be a list");
  if (json["parts"].size() > kMaxParts) list.fail("is past the limit of a million parts");
  size_t index = 0;
  for (const Json& entry : json["parts"]) {
    Part& part = catalog.parts.emplace_back(read_catalog_part(entry, {&list, {}, index++}));
    if (part.unit_price) part.unit_price = from_usd(*part.unit_price, *catalog.currency);
  }
}

void add_offers(const Json& json, const std::string& file, Catalog& catalog) {
  const auto offers = reports::read_key<std::vector<CloudOffer>>(json, file, "offers");
  for (const CloudOffer& offer : offers) {
    if (offer.market == Market::colab_free ? offer.usd_per_gpu_hour < 0 : offer.usd_per_gpu_hour <= 0)
      throw reports::InputError(file + ": an offer's usd_per_gpu_hour is not above zero. Correct it in the file.");
    if (offer.gpus.empty() || std::ranges::min(offer.gpus) < 1 || std::ranges::max(offer.gpus) > 64)
      throw reports::InputError(file +
                                ": an offer's gpus is not a list of numbers from 1 to 64. Correct it in the file.");
  }
  catalog.offers.insert(catalog.offers.end(), offers.begin(), offers.end());
}

/// The parts of a kind, and their names.
struct Shelf {
  std::vector<const Part*> parts;
  std::vector<reports::Names> names;

  Shelf(const Catalog& catalog, Kind kind, bool imported) {
    for (const Part& part : catalog.parts) {
      if (part.kind != kind || part.unverified != imported) continue;
      parts.push_back(&part);
      names.push_back({part.name});
    }
  }
};

std::string why_not(const std::string& name, const std::vector<reports::Names>& names, const std::string& origin) {
  try {
    reports::require_name(name, names, origin);
  } catch (const reports::InputError& error) {
    return error.what();
  }
  return "";
}

/// Whether a name that is only part of a product's is enough to mean that product. "Xeon" and "1600W Gold" are not.
bool is_specific(Kind kind, const std::string& name) {
  if (kind == Kind::ram || kind == Kind::storage || kind == Kind::other) return false;
  std::vector<std::string> words = reports::split(reports::lower(reports::trim(name)), ' ');
  if (kind != Kind::psu) return words.size() > 1 || name.find_first_of("0123456789") != std::string::npos;
  for (const char* generic : {"psu", "atx", "gold", "platinum", "titanium"}) std::erase(words, generic);
  return std::ranges::any_of(
      words, [](const std::string& word) { return word.find_first_not_of("0123456789w+.") != std::string::npos; });
}

/// "9950X" means the 9950X, and not the 9950X3D too.
void prefer_whole_model_number(const std::string& name, const Shelf& shelf, reports::NameMatch& match) {
  const std::string ending = " " + reports::lower(reports::trim(name));
  const auto ends_so = [&](size_t entry) { return reports::lower(shelf.parts[entry]->name).ends_with(ending); };
  if (std::ranges::any_of(match.entries, ends_so)) std::erase_if(match.entries, std::not_fn(ends_so));
}

}  // namespace

Part Catalog::card_of_chip(const reports::GpuSpec& spec) const {
  Part card = reference_card(spec);
  const Part* cheapest = nullptr;
  for (const Part& part : parts) {
    if (part.spec != &spec || !part.unit_price) continue;
    if (cheapest == nullptr || std::pair(part.used, part.unit_price) < std::pair(cheapest->used, cheapest->unit_price))
      cheapest = &part;
  }
  if (cheapest != nullptr) {
    card.unit_price = cheapest->unit_price;
    card.price_date = cheapest->price_date;
    card.source = cheapest->source;
    card.price_estimated = cheapest->price_estimated;
    card.used = cheapest->used;
    card.min_power_w = cheapest->min_power_w;
  } else if (spec.launch_price_usd) {
    card.unit_price = from_usd(*spec.launch_price_usd, *currency);
    card.price_date = spec.released;
    card.source = "Launch price, in data/gpus.json";
  }
  return card;
}

Lookup Catalog::find(Kind kind, const std::string& name, const std::string& origin) const {
  const bool gpu = kind == Kind::gpu;
  const auto& specs = reports::gpu_specs();
  const reports::NameMatch chip = gpu ? reports::match_name(name, reports::gpu_names()) : reports::NameMatch{};
  if (chip.entries.size() == 1) return {card_of_chip(specs[chip.entries.front()]), !chip.exact};
  if (chip.entries.size() > 1) return {.problem = why_not(name, reports::gpu_names(), origin)};

  const Shelf curated(*this, kind, false);
  reports::NameMatch match = reports::match_name(name, curated.names);
  if (kind == Kind::cpu) prefer_whole_model_number(name, curated, match);
  if (match.exact && match.entries.size() == 1) return {*curated.parts[match.entries.front()]};
  const Shelf imported(*this, kind, true);
  const reports::NameMatch other = reports::match_name(name, imported.names);
  // Imported names repeat, for colours and regions.
  if (other.exact) return {*imported.parts[other.entries.front()]};
  if (!gpu && !is_specific(kind, name))
    return {.problem = origin + ": " + reports::in_quotes(name) + " names no one part of the catalog."};
  if (match.entries.size() == 1) return {*curated.parts[match.entries.front()], true};
  if (match.entries.size() > 1) return {.problem = why_not(name, curated.names, origin)};
  if (other.entries.size() == 1) return {*imported.parts[other.entries.front()], true};
  if (const auto within = reports::find_name_within(name, curated.names)) return {*curated.parts[*within], true};
  if (const reports::GpuSpec* within = gpu ? reports::gpu_within(name) : nullptr) {
    Part card = card_of_chip(*within);
    card.name = name;
    read_facts_from_name(card);
    return {card, true};
  }
  return {.problem = why_not(name,
                             !other.entries.empty() ? imported.names
                             : gpu                  ? reports::gpu_names()
                                                    : curated.names,
                             origin)};
}

fs::path user_catalog_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value == nullptr ? "" : value);
  };
  if (!variable("GPUPLAN_CATALOG_DIR").empty()) return variable("GPUPLAN_CATALOG_DIR");
  const fs::path data =
      variable("XDG_DATA_HOME").empty() ? variable("HOME") + "/.local/share" : variable("XDG_DATA_HOME");
  return data / "gpuplan/catalog";
}

Catalog built_in_catalog(const Currency& currency) {
  Catalog catalog{&currency};
  add_parts(reports::load_data_file("parts.json"), "parts.json", catalog);
  add_offers(reports::load_data_file("cloud.json"), "cloud.json", catalog);
  return catalog;
}

Catalog load_catalog(const Currency& currency) {
  Catalog catalog = built_in_catalog(currency);
  std::error_code ignored;
  std::vector<fs::path> files(fs::directory_iterator(user_catalog_folder(), ignored), {});
  std::ranges::sort(files);
  for (const fs::path& file : files) {
    if (file.extension() != ".json") continue;
    const Json json = reports::parse_json(reports::read_text_file(file, kMaxCatalogMib), file, kMaxCatalogValues);
    const bool cloud = json.is_object() && json.contains("offers");
    reports::require_schema(json, file, cloud ? "gpuplan-cloud" : "gpuplan-parts", 1);
    (cloud ? add_offers : add_parts)(json, file, catalog);
  }
  return catalog;
}

}  // namespace planner
