#include <algorithm>
#include <cmath>

#include "planner/hardware/setup.h"
#include "planner/input/models.h"
#include "planner/views/views.h"
#include "reports/support/data_files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// What any entry of the catalog can be filtered and sorted by.
struct Entry {
  std::string name;
  std::optional<double> price, speed, watts, gb;
  size_t index = 0;

  std::optional<double> price_per_speed() const {
    return price && speed ? std::optional(*price / *speed) : std::nullopt;
  }
};

std::optional<double> speed_of(const Part& part) {
  const auto speed = part.kind == Kind::gpu ? images_per_second(part) : std::nullopt;
  return speed ? std::optional(std::round(*speed)) : std::nullopt;
}

/// The best first, and the unknown last.
double sort_key(const Entry& entry, Order order) {
  if (order == Order::speed || order == Order::size)
    return -(order == Order::speed ? entry.speed : entry.gb).value_or(-1);
  if (order == Order::name) return 0;
  return (order == Order::price   ? entry.price
          : order == Order::watts ? entry.watts
                                  : entry.price_per_speed())
      .value_or(INFINITY);
}

void select(std::vector<Entry>& entries, const Filter& filter) {
  const std::vector<std::string> words = split(lower(filter.words), ' ');
  std::erase_if(entries, [&](const Entry& entry) {
    const std::string name = lower(entry.name);
    return std::ranges::any_of(words, [&](const std::string& word) { return name.find(word) == std::string::npos; }) ||
           (filter.most_price && entry.price.value_or(INFINITY) > *filter.most_price) || entry.gb < filter.least_gb;
  });
  std::ranges::sort(entries, {}, [&](const Entry& entry) {
    return std::tuple(sort_key(entry, filter.order), std::string_view(entry.name), entry.index);
  });
  if (filter.limit) entries.resize(std::min(entries.size(), static_cast<size_t>(*filter.limit)));
}

std::string number(const std::optional<double>& value, int decimals = 0) {
  return value ? format_short(*value, decimals) : "";
}

Document finish(Document document, Table table, const std::string& legend) {
  const bool empty = table.rows.empty();
  if (!empty) document.add(std::move(table));
  document.add(Paragraph{empty ? "Nothing matches. Loosen the filters." : legend});
  return document;
}

}  // namespace

Document parts_view(const Catalog& catalog, const Filter& filter) {
  std::vector<Entry> entries;
  for (size_t i = 0; i < catalog.parts.size(); ++i) {
    const Part& part = catalog.parts[i];
    if (filter.kind.value_or(part.kind) == part.kind)
      entries.push_back({part.name, part.unit_price, speed_of(part), part.watts, part.gb, i});
  }
  select(entries, filter);
  if (filter.order == Order::name)
    std::ranges::stable_sort(entries, {}, [&](const Entry& entry) { return catalog.parts[entry.index].kind; });
  const Currency& currency = *catalog.currency;
  Document document{"gpuplan catalog: parts"};
  Table table{{{"Kind"},
               {"Name"},
               {"GB", true},
               {"W", true},
               {"Price", true},
               {"Price of"},
               {"Images/s", true},
               {"Per image/s", true}}};
  document.records.columns = {"kind",       "name",   "gb",   "watts",      "price",        "currency",
                              "price_date", "source", "used", "unverified", "images_per_s", "price_per_image_per_s"};
  std::vector<std::string> listed;
  for (const Entry& entry : entries) {
    const Part& part = catalog.parts[entry.index];
    const auto value = entry.price_per_speed();
    table.rows.push_back(
        {name_of(part.kind), part.name + (part.used ? " (used)" : "") + (part.unverified ? " (unverified)" : ""),
         number(part.gb), number(part.watts),
         entry.price ? (part.price_estimated ? "~" : "") + format_money(*entry.price, currency) : "",
         part.price_date.value_or(""), number(entry.speed), value ? format_money(*value, currency, 2) : ""});
    document.records.rows.push_back({name_of(part.kind), part.name, cell_or_empty(part.gb), cell_or_empty(part.watts),
                                     cell_or_empty(entry.price), currency.code, cell_or_empty(part.price_date),
                                     cell_or_empty(part.source), part.used, part.unverified, cell_or_empty(entry.speed),
                                     cell_or_empty(value)});
    if (!filter.with_json) continue;
    Json json = part_to_json(part);
    if (entry.speed) json.update({{"images_per_s", *entry.speed}, {"price_per_image_per_s", write_json(value)}});
    listed.push_back(compact_json(json));
  }
  // A part to a line, so that a large catalog never has to be held twice.
  document.json = fmt::format("{{\"currency\": \"{}\", \"parts\": [\n{}\n]}}\n", currency.code, join(listed, ",\n"));
  return finish(std::move(document), std::move(table),
                "~ marks an estimated price. Images/s is modelled ResNet-50 training on one card.");
}

Document chips_view(const Filter& filter) {
  const std::vector<GpuSpec>& specs = gpu_specs();
  std::vector<Entry> entries;
  entries.reserve(specs.size());
  for (size_t i = 0; i < specs.size(); ++i)
    entries.push_back({specs[i].name, specs[i].launch_price_usd, speed_of(reference_card(specs[i])), specs[i].tdp_w,
                       specs[i].vram_gb, i});
  select(entries, filter);
  const std::vector<std::string> precisions{"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8"};
  Document document{"gpuplan catalog: GPU chips"};
  Table table{{{"Name"}, {"GB", true}, {"GB/s", true}, {"W", true}}};
  document.records.columns = {"name", "vram_gb", "memory_gb_s", "tdp_w", "estimated"};
  for (const std::string& precision : precisions) {
    table.columns.push_back({precision, true});
    document.records.columns.push_back(precision + "_tflops");
  }
  const Json file = load_data_file("gpus.json");
  Json listed = Json::array();
  for (const Entry& entry : entries) {
    const GpuSpec& spec = specs[entry.index];
    table.rows.push_back({spec.name, number(spec.vram_gb), number(spec.memory_gb_s), number(spec.tdp_w)});
    document.records.rows.push_back({spec.name, spec.vram_gb, spec.memory_gb_s, spec.tdp_w, join(spec.estimated, " ")});
    for (const std::string& precision : precisions) {
      const auto rate = spec.tflops.contains(precision) ? std::optional(spec.tflops.at(precision)) : std::nullopt;
      table.rows.back().push_back((std::ranges::count(spec.estimated, precision) > 0 ? "~" : "") + number(rate, 1));
      document.records.rows.back().push_back(cell_or_empty(rate));
    }
    listed.push_back(file["gpus"][entry.index]);
  }
  document.json = pretty_json({{"sources", file.value("sources", Json())}, {"gpus", listed}});
  return finish(std::move(document), std::move(table),
                "Dense peaks in TFLOP/s, with fp32 accumulation. ~ marks an estimate from SM count and clock; a blank "
                "is not supported.");
}

Document offers_view(const Catalog& catalog, const Filter& filter) {
  const Currency& currency = *catalog.currency;
  std::vector<Entry> entries;
  for (size_t i = 0; i < catalog.offers.size(); ++i) {
    const CloudOffer& offer = catalog.offers[i];
    const auto spec = std::ranges::find(gpu_specs(), offer.gpu, &GpuSpec::name);
    if (spec == gpu_specs().end()) continue;
    entries.push_back({offer.provider + " " + offer.gpu + (offer.spot ? " spot" : ""),
                       convert(offer.usd_per_gpu_hour, us_dollar(), currency), speed_of(reference_card(*spec)),
                       spec->tdp_w, spec->vram_gb, i});
  }
  select(entries, filter);
  Document document{"gpuplan catalog: cloud offers"};
  Table table{{{"Provider"}, {"GPU"}, {"An hour", true}, {"Price of"}, {"Images/s", true}, {"A million images", true}}};
  document.records.columns = {"provider", "gpu",          "usd_per_gpu_hour", "date",
                              "source",   "images_per_s", "market",           "spot"};
  Json listed = Json::array();
  for (const Entry& entry : entries) {
    const CloudOffer& offer = catalog.offers[entry.index];
    table.rows.push_back({offer.provider + (offer.spot ? ", spot" : ""), offer.gpu,
                          format_money(entry.price.value_or(0), currency, 2), offer.date.value_or("undated"),
                          number(entry.speed),
                          format_money(entry.price_per_speed().value_or(0) / 3600 * 1e6, currency, 2)});
    document.records.rows.push_back({offer.provider, offer.gpu, offer.usd_per_gpu_hour, cell_or_empty(offer.date),
                                     offer.source, cell_or_empty(entry.speed), name_of(offer.market), offer.spot});
    listed.push_back(write_json(offer));
  }
  document.json = pretty_json({{"offers", listed}});
  return finish(std::move(document), std::move(table), "Prices for each GPU. Images/s is modelled ResNet-50 training.");
}

Document models_view(const Filter& filter) {
  const std::vector<Network>& networks = known_networks();
  std::vector<Entry> entries;
  entries.reserve(networks.size());
  for (size_t i = 0; i < networks.size(); ++i)
    entries.push_back({.name = networks[i].name, .gb = networks[i].parameters * 2 / 1e9, .index = i});
  select(entries, filter);
  Document document{"gpuplan catalog: models"};
  Table table{{{"Model"},
               {"Billion parameters", true},
               {"For a token", true},
               {"GB in 16 bits", true},
               {"Longest context", true}}};
  document.records.columns = {"name", "parameters", "active_parameters", "layers", "longest_context", "source"};
  Json listed = Json::array();
  for (const Entry& entry : entries) {
    const Network& net = networks[entry.index];
    const int64_t all = std::llround(net.parameters);
    const int64_t active = std::llround(net.active_parameters());
    const std::optional<int64_t> longest = net.longest_context;
    table.rows.push_back({net.name, number(net.parameters / 1e9, 3),
                          active < all ? number(static_cast<double>(active) / 1e9, 1) : "", number(entry.gb, 2),
                          number(net.longest_context)});
    document.records.rows.push_back({net.name, all, active, net.layers, cell_or_empty(longest), net.source});
    listed.push_back({{"name", net.name},
                      {"parameters", all},
                      {"active_parameters", active},
                      {"layers", std::lround(net.layers)},
                      {"longest_context", write_json(longest)},
                      {"source", net.source}});
  }
  document.json = pretty_json({{"models", listed}});
  return finish(std::move(document), std::move(table), "For any other, give --model its Hugging Face config.json.");
}

}  // namespace planner
