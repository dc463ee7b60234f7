#include <algorithm>
#include <filesystem>

#include "planner/catalog/part.h"
#include "planner/input/import.h"
#include "reports/support/finding.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

namespace fs = std::filesystem;
using reports::Json;

/// One OpenDB record, in which zero, null and absent all mean unknown.
class Record {
 public:
  explicit Record(const Json& json) : json_(json) {}

  const Json& at(const char* pointer) const {
    static const Json nothing;
    const Json::json_pointer where(pointer);
    return json_.contains(where) ? json_[where] : nothing;
  }
  double number(const char* pointer) const {
    if (!at(pointer).is_number()) return 0;
    return std::max(0.0, at(pointer).get<double>());
  }
  std::string text(const char* pointer) const {
    if (!at(pointer).is_string()) return "";
    return reports::trim(at(pointer).get<std::string>());
  }
  bool is_known(const char* pointer) const {
    if (at(pointer).is_array()) return !at(pointer).empty();
    return number(pointer) > 0 || !text(pointer).empty();
  }

  /// These set a key of `part`, unless the value is unknown.
  void put(const char* key, double value) {
    if (value > 0) part[key] = value;
  }
  void copy(const char* key, const char* pointer) {
    if (is_known(pointer)) part[key] = at(pointer);
  }

  /// The catalog entry that is being built from the record.
  Json part;

 private:
  const Json& json_;
};

/// Thrown to skip a record.
struct Dropped {
  std::string reason;
};

bool contains(const std::string& text, const char* word) { return text.find(word) != std::string::npos; }

/// Tries the chip's name with its VRAM size, then as it is, then without a size such as " 12 GB" at its end.
const reports::GpuSpec* find_chip(const std::string& name, double gb) {
  if (const auto* spec = reports::identify_gpu(name + " " + reports::format_short(gb) + " GB")) return spec;
  if (const auto* spec = reports::identify_gpu(name)) return spec;
  if (!name.ends_with(" GB")) return nullptr;
  return reports::identify_gpu(name.substr(0, name.rfind(' ', name.size() - 4)));
}

void read_gpu_cooler(Record& record) {
  // "1 Fan" stays unknown, because it may or may not be a blower.
  const std::string cooling = reports::lower(record.text("/cooling"));
  if (contains(cooling, "fans")) record.part["cooler"] = "open-air";
  if (contains(cooling, "blower")) record.part["cooler"] = "blower";
  if (contains(cooling, "water") || contains(cooling, "radiator")) record.part["cooler"] = "water";
  if (contains(cooling, "passive")) record.part["cooler"] = "passive";
}

void read_gpu(Record& record) {
  if (record.text("/chipset_manufacturer") != "NVIDIA") throw Dropped{"GPU not made by NVIDIA"};
  const double gb = record.number("/memory");
  const reports::GpuSpec* spec = find_chip(record.text("/chipset"), gb);
  if (spec == nullptr || (gb > 0 && gb != spec->vram_gb)) throw Dropped{"GPU chip not in the catalog"};
  record.part["chip"] = spec->name;
  record.copy("watts", "/tdp");
  record.copy("slots", "/total_slot_width");
  record.copy("length_mm", "/length");
  const double plugs_8pin =
      record.number("/power_connectors/pcie_6_pin") + record.number("/power_connectors/pcie_8_pin");
  const double plugs_16pin =
      record.number("/power_connectors/pcie_12VHPWR") + record.number("/power_connectors/pcie_12V_2x6");
  if (plugs_8pin + plugs_16pin > 0) record.part.update({{"plugs_8pin", plugs_8pin}, {"plugs_16pin", plugs_16pin}});
  read_gpu_cooler(record);
}

void read_cpu(Record& record) {
  record.copy("socket", "/socket");
  record.copy("cores", "/cores/total");
  record.put("watts", std::max(record.number("/specifications/ppt"), record.number("/specifications/tdp")));
  record.copy("channels", "/specifications/memory/channels");
  if (record.at("/specifications/memory/types").size() == 1) record.copy("ram_type", "/specifications/memory/types/0");
  const std::string name = record.text("/metadata/name");
  if (contains(name, "Threadripper")) record.part["line"] = contains(name, "PRO") ? "Threadripper PRO" : "Threadripper";
}

void read_motherboard(Record& record) {
  record.copy("socket", "/socket");
  record.copy("form_factor", "/form_factor");
  record.copy("ram_type", "/memory/ram_type");
  record.copy("ram_slots", "/memory/slots");
  // Some records give the maximum in terabytes. Those are ignored.
  if (record.number("/memory/max") >= 8) record.copy("max_ram_gb", "/memory/max");
  record.put("plugs_eps", static_cast<double>(record.at("/power_connectors/cpu_power").size()));
  // "lanes" is often the slot's physical size and not its wired lanes, so only the number of slots is kept.
  for (const Json& group : record.at("/pcie_slots")) {
    const Record slots(group);
    if (slots.number("/lanes") < 4) continue;
    const double quantity = std::min(slots.number("/quantity"), 24.0);
    for (int i = 0; i < quantity; ++i) record.part["pcie_slots"].push_back(Json::object());
  }
}

void read_ram(Record& record) {
  if (contains(record.text("/form_factor"), "SO")) throw Dropped{"laptop RAM"};
  record.copy("gb", "/capacity");
  record.copy("modules", "/modules/quantity");
  record.copy("ram_type", "/ram_type");
  record.copy("speed_mts", "/speed");
  if (const std::string buffer = record.text("/registered"); !buffer.empty())
    record.part["registered"] = buffer != "Unbuffered";
}

void read_storage(Record& record) {
  record.copy("gb", "/capacity");
  if (const std::string type = record.text("/storage_type"); type == "SSD" || type == "HDD")
    record.part["medium"] = reports::lower(type);
}

void read_psu(Record& record) {
  if (record.number("/wattage") <= 0) throw Dropped{"PSU without a wattage"};
  record.copy("watts", "/wattage");
  record.copy("length_mm", "/length");
  record.copy("plugs_eps", "/connectors/eps_8_pin");
  record.copy("plugs_8pin", "/connectors/pcie_6_plus_2_pin");
  record.copy("plugs_16pin", "/connectors/pcie_12vhpwr");
  for (const std::string& tier : names_of(PsuTier{})) {
    if (reports::lower(record.text("/efficiency_rating")).ends_with(tier)) record.part["tier"] = tier;
  }
  const std::string name = record.text("/metadata/name");
  if (contains(name, "ATX 3.") || contains(name, "ATX 3 ")) record.part["atx"] = 3;
}

void read_cooler(Record& record) {
  record.copy("sockets", "/cpu_sockets");
  record.copy("height_mm", "/height");
  record.copy("radiator_mm", "/radiator_size");
}

void read_case(Record& record) {
  record.copy("slots", "/expansion_slots");
  record.copy("form_factors", "/supported_motherboard_form_factors");
  record.copy("max_gpu_length_mm", "/max_video_card_length");
  record.copy("max_cooler_height_mm", "/max_cpu_cooler_height");
  record.copy("max_psu_length_mm", "/max_psu_length");
}

struct Category {
  const char* folder;
  Kind kind;
  void (*read)(Record&);
};

constexpr std::array<Category, 8> kCategories{{{"GPU", Kind::gpu, read_gpu},
                                               {"CPU", Kind::cpu, read_cpu},
                                               {"Motherboard", Kind::motherboard, read_motherboard},
                                               {"RAM", Kind::ram, read_ram},
                                               {"Storage", Kind::storage, read_storage},
                                               {"PSU", Kind::psu, read_psu},
                                               {"CPUCooler", Kind::cooler, read_cooler},
                                               {"PCCase", Kind::computer_case, read_case}}};

Json read_record(const fs::path& file, const Category& category) {
  Json json;
  try {
    json = reports::read_json_file(file);
  } catch (const reports::InputError&) {
    throw Dropped{"not readable as JSON"};
  }
  Record record(json);
  if (record.text("/metadata/name").empty()) throw Dropped{"no name"};
  record.part = {{"kind", reports::name_of(category.kind)},
                 {"name", record.text("/metadata/name")},
                 {"unverified", true},
                 {"spec_source", "BuildCores OpenDB"}};
  category.read(record);
  // Reading the entry back checks the types and ranges of its facts.
  try {
    read_catalog_part(record.part, {nullptr, ""});
  } catch (const reports::InputError&) {
    throw Dropped{"a fact out of range or of the wrong type"};
  }
  return record.part;
}

/// Sorted by name. Empty if the folder is missing.
std::vector<fs::path> json_files_in(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> files(fs::directory_iterator(folder, ignored), {});
  std::erase_if(files, [&ignored](const fs::path& file) {
    return file.extension() != ".json" || !fs::is_regular_file(file, ignored);
  });
  std::ranges::sort(files);
  return files;
}

}  // namespace

Import import_opendb(const std::string& folder) {
  std::error_code ignored;
  fs::path root = folder;
  if (fs::is_directory(root / "open-db", ignored)) root /= "open-db";
  Import result{"opendb.json",
                {{"schema", "gpuplan-parts/1"},
                 {"about", "Contains information from BuildCores OpenDB, under the ODC Attribution License."}}};
  Json parts = Json::array();
  for (const Category& category : kCategories) {
    for (const fs::path& file : json_files_in(root / category.folder)) {
      try {
        parts.push_back(read_record(file, category));
        ++result.kept[reports::name_of(category.kind)];
      } catch (const Dropped& dropped) {
        ++result.dropped[dropped.reason];
      }
    }
  }
  if (parts.empty())
    throw reports::InputError(
        folder + ": has no usable OpenDB record. Give a checkout that has open-db/GPU, open-db/CPU and so on.");
  result.catalog["parts"] = std::move(parts);
  return result;
}

}  // namespace planner
