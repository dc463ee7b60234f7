#include "planner/catalog/part.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {

using reports::Json;
using reports::JsonPath;

void fields(auto& field, PcieSlot& slot) {
  field.if_known("position", slot.position);
  field.if_known("lanes", slot.lanes);
  field.if_known("gen", slot.gen);
  field.if_known("needs_riser", slot.needs_riser);
}

void fields(auto& field, Part& part) {
  field.required("kind", part.kind);
  field.if_known("name", part.name);
  field("count", part.count);
  field("unit_price", part.unit_price);
  field("price_date", part.price_date);
  field("source", part.source);
#define FACT(name) field.if_known(#name, part.name)
  // clang-format off
  FACT(price_estimated); FACT(used); FACT(owned); FACT(unverified); FACT(reason);
  FACT(watts); FACT(slots); FACT(length_mm); FACT(height_mm); FACT(radiator_mm); FACT(gb);
  FACT(plugs_8pin); FACT(plugs_16pin); FACT(plugs_eps);
  FACT(chip); FACT(cooler); FACT(power_cap_w); FACT(min_power_w);
  FACT(socket); FACT(sockets); FACT(cores); FACT(lanes); FACT(channels); FACT(line); FACT(lines); FACT(max_cpu_watts);
  FACT(cpu_sockets);  FACT(ram_type); FACT(registered); FACT(modules); FACT(speed_mts); FACT(ram_slots); FACT(max_ram_gb); FACT(medium);
  FACT(form_factor); FACT(form_factors); FACT(pcie_slots); FACT(max_dual_slot_gpus);
  FACT(efficiency); FACT(tier); FACT(atx); FACT(min_volts); FACT(watts_below_115v); FACT(outputs_per_16pin);
  FACT(style); FACT(max_gpu_length_mm); FACT(max_cooler_height_mm); FACT(max_psu_length_mm); FACT(psu_bays);
  FACT(radiators); FACT(riser); FACT(estimated); FACT(spec_source);
  // clang-format on
#undef FACT
}

namespace {

struct Range {
  std::string_view key;
  double least;
  double most;
};

// Every other number lies from 0 to 10,000.
constexpr std::array<Range, 18> kRanges{{{"count", 1, 64},
                                         {"unit_price", 0, 1e10},
                                         {"watts", 0, 20000},
                                         {"slots", 0.5, 24},
                                         {"gb", 0.1, 1e6},
                                         {"max_ram_gb", 1, 1e6},
                                         {"power_cap_w", 1, 20000},
                                         {"cores", 1, 1024},
                                         {"modules", 1, 32},
                                         {"channels", 1, 32},
                                         {"speed_mts", 1, 100000},
                                         {"efficiency", 0.5, 1},
                                         {"atx", 1, 3.9},
                                         {"outputs_per_16pin", 1, 4},
                                         {"position", 1, 24},
                                         {"gen", 1, 7},
                                         {"lanes", 1, 512},
                                         {"psu_bays", 1, 8}}};

/// Visits the numeric facts that are known.
struct RangeCheck {
  const JsonPath& path;

  template <class T>
  void operator()(const char* key, T& value) const {
    if constexpr (reports::kIsA<T, std::optional>) {
      if (value) (*this)(key, *value);
    } else if constexpr (std::same_as<T, std::vector<PcieSlot>>) {
      if (value.size() > 24) JsonPath{&path, key}.fail("is past the limit of 24 slots");
      for (PcieSlot& slot : value) fields(*this, slot);
    } else if constexpr (std::same_as<T, int> || std::same_as<T, double>) {
      const auto found = std::ranges::find(kRanges, key, &Range::key);
      const Range range = found == kRanges.end() ? Range{key, 0, 10000} : *found;
      if (value >= range.least && value <= range.most) return;
      JsonPath{&path, key}.fail(fmt::format("must be from {} to {}, not {}", reports::format_short(range.least),
                                            reports::format_short(range.most), value));
    }
  }
  void if_known(const char* key, auto& value) const { (*this)(key, value); }
  void required(const char* key, auto& value) const { (*this)(key, value); }
};

struct KeySearch {
  std::string_view wanted;
  bool found = false;

  void operator()(const char* key, auto& /*value*/) { found = found || key == wanted; }
  void if_known(const char* key, auto& value) { (*this)(key, value); }
  void required(const char* key, auto& value) { (*this)(key, value); }
};

/// Reads gpus.json's "1x 6-pin + 1x 8-pin".
void read_reference_plugs(const std::string& text, Part& card) {
  card.plugs_8pin = card.plugs_16pin = 0;
  for (const std::string& piece : reports::split(text, '+')) {
    const std::string plug = reports::trim(piece);
    if (plug.ends_with("EPS")) {
      card.plugs_eps = 1;
    } else if (plug.ends_with("16-pin")) {
      card.plugs_16pin = 1;
    } else if (plug.ends_with("12-pin")) {
      // It comes with an adapter from 8-pin plugs.
      card.plugs_8pin =
          static_cast<int>(std::ceil((card.watts.value_or(0) - constants().slot_watts) / constants().watts_per_8pin));
    } else {
      card.plugs_8pin = card.plugs_8pin.value_or(0) + (plug.starts_with('2') ? 2 : 1);
    }
  }
}

std::string standard_key(std::string_view name) {
  // The search calls this often, and these literals know their length.
  using std::string_view_literals::operator""sv;
  std::string key = reports::lower(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  for (const std::string_view prefix : {"socket"sv, "ssi"sv, "fc"sv}) {
    if (key.starts_with(prefix)) key.erase(0, prefix.size());
  }
  if (key.starts_with("str"sv) || key.starts_with("swrx"sv)) key.erase(0, 1);
  if (key == "matx"sv) key = "microatx";
  return key;
}

}  // namespace

std::string title_of(Kind kind) {
  constexpr std::array kTitles{"GPU", "CPU", "motherboard", "RAM", "storage", "PSU", "CPU cooler", "case", "extra"};
  return kTitles.at(static_cast<size_t>(kind));
}

Part reference_card(const reports::GpuSpec& spec) {
  Part card{Kind::gpu, spec.name};
  card.spec = &spec;
  card.chip = spec.name;
  card.spec_source = "The reference card, in data/gpus.json";
  card.watts = spec.tdp_w;
  card.slots = spec.slots;
  card.length_mm = spec.length_mm;
  card.gb = spec.vram_gb;
  card.cooler = spec.cooler;
  constexpr double kSlotPowered = 75;
  if (spec.tdp_w <= kSlotPowered) card.plugs_8pin = card.plugs_16pin = 0;
  if (spec.power_plugs) read_reference_plugs(*spec.power_plugs, card);
  return card;
}

void read_part(const Json& json, const JsonPath& path, Part& part) {
  reports::read_json(json, path, part);
  const RangeCheck check{path};
  fields(check, part);
  if (part.kind == Kind::psu && part.watts.value_or(1) < 1) JsonPath{&path, "watts"}.fail("must be above 0 for a PSU");
  std::ranges::stable_sort(part.pcie_slots, {}, &PcieSlot::position);
}

Part read_catalog_part(const Json& json, const JsonPath& path) {
  Part part;
  if (json.is_object() && json.contains("chip") && json["chip"].is_string()) {
    const auto chip = json["chip"].get<std::string>();
    const auto& specs = reports::gpu_specs();
    const auto found = std::ranges::find(specs, chip, &reports::GpuSpec::name);
    part = reference_card(found != specs.end() ? *found : reports::require_gpu(chip, "chip"));
    // The size and plugs of an imported or saved card are its own, or unknown.
    if (json.contains("unverified") || json.contains("count")) {
      part.slots = part.length_mm = std::nullopt;
      part.plugs_8pin = part.plugs_16pin = part.plugs_eps = std::nullopt;
      part.cooler.reset();
    }
  }
  read_part(json, path, part);
  return part;
}

bool is_part_key(std::string_view key) {
  KeySearch search{key};
  Part any;
  fields(search, any);
  return search.found;
}

Json part_to_json(const Part& part) {
  Json json = reports::write_json(part);
  for (const char* flag : {"price_estimated", "used", "owned", "unverified", "riser"}) {
    if (json[flag] == false) json.erase(flag);
  }
  return json;
}

bool same_standard(std::string_view a, std::string_view b) { return a == b || standard_key(a) == standard_key(b); }

}  // namespace planner
