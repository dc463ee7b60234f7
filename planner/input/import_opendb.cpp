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
    return at(pointer).is_number() ? std::max(0.0, at(pointer).get<double>()) : 0;
  }
  std::string text(const char* pointer) const {
    return at(pointer).is_string() ? reports::trim(at(pointer).get<std::string>()) : "";
  }

  void put(const char* key, double value) {
    if (value > 0) part[key] = value;
  }
  void copy(const char* key, const char* pointer) {
    const Json& value = at(pointer);
    if (value.is_number() ? number(pointer) > 0 : value.is_array() ? !value.empty() : !text(pointer).empty())
      part[key] = value;
  }

  Json part;

 private:
  const Json& json_;
};

struct Dropped {
  std::string reason;
};

void read_gpu(Record& record) {
  if (record.text("/chipset_manufacturer") != "NVIDIA") throw Dropped{"GPU not made by NVIDIA"};
  const std::string chip = record.text("/chipset");
  const double gb = record.number("/memory");
  const reports::GpuSpec* spec = reports::identify_gpu(chip + " " + reports::format_short(gb) + " GB");
  if (spec == nullptr) spec = reports::identify_gpu(chip);
  if (spec == nullptr)
    spec = reports::identify_gpu(chip.substr(0, chip.rfind(' ', chip.ends_with(" GB") ? chip.size() - 4 : 0)));
  if (spec == nullptr || (gb > 0 && gb != spec->vram_gb)) throw Dropped{"GPU chip not in the catalog"};
  record.part["chip"] = spec->name;
  record.copy("watts", "/tdp");
  record.copy("slots", "/total_slot_width");
  record.copy("length_mm", "/length");
  const double narrow = record.number("/power_connectors/pcie_6_pin") + record.number("/power_connectors/pcie_8_pin");
  const double wide = record.number("/power_connectors/pcie_12VHPWR") + record.number("/power_connectors/pcie_12V_2x6");
  if (narrow + wide > 0) record.part.update({{"plugs_8pin", narrow}, {"plugs_16pin", wide}});
  // One fan may be a blower or not.
  const std::string cooling = reports::lower(record.text("/cooling"));
  const auto says = [&cooling](const char* word) { return cooling.find(word) != std::string::npos; };
  if (says("fans")) record.part["cooler"] = "open-air";
  if (says("blower")) record.part["cooler"] = "blower";
  if (says("water") || says("radiator")) record.part["cooler"] = "water";
  if (says("passive")) record.part["cooler"] = "passive";
}

void read_cpu(Record& record) {
  record.copy("socket", "/socket");
  record.copy("cores", "/cores/total");
  record.put("watts", std::max(record.number("/specifications/ppt"), record.number("/specifications/tdp")));
  record.copy("channels", "/specifications/memory/channels");
  if (record.at("/specifications/memory/types").size() == 1) record.copy("ram_type", "/specifications/memory/types/0");
  const std::string name = record.text("/metadata/name");
  if (name.find("Threadripper") != std::string::npos)
    record.part["line"] = name.find("PRO") != std::string::npos ? "Threadripper PRO" : "Threadripper";
}

void read_motherboard(Record& record) {
  record.copy("socket", "/socket");
  record.copy("form_factor", "/form_factor");
  record.copy("ram_type", "/memory/ram_type");
  record.copy("ram_slots", "/memory/slots");
  // Some maxima are in terabytes.
  if (record.number("/memory/max") >= 8) record.copy("max_ram_gb", "/memory/max");
  record.put("plugs_eps", static_cast<double>(record.at("/power_connectors/cpu_power").size()));
  // "lanes" is often the slot's length and not its wiring, so only the number of slots is kept.
  for (const Json& group : record.at("/pcie_slots")) {
    const Record slots(group);
    for (int i = 0; slots.number("/lanes") >= 4 && i < std::min(slots.number("/quantity"), 24.0); ++i)
      record.part["pcie_slots"].push_back(Json::object());
  }
}

void read_ram(Record& record) {
  if (record.text("/form_factor").find("SO") != std::string::npos) throw Dropped{"laptop RAM"};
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
  for (const std::string& tier : names_of(Tier{})) {
    if (reports::lower(record.text("/efficiency_rating")).ends_with(tier)) record.part["tier"] = tier;
  }
  const std::string name = record.text("/metadata/name");
  if (name.find("ATX 3.") != std::string::npos || name.find("ATX 3 ") != std::string::npos) record.part["atx"] = 3;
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
  try {
    read_catalog_part(record.part, {nullptr, ""});
  } catch (const reports::InputError&) {
    throw Dropped{"a fact out of range or of the wrong type"};
  }
  return record.part;
}

}  // namespace

Import import_opendb(const std::string& folder) {
  std::error_code ignored;
  const fs::path root =
      fs::is_directory(fs::path(folder) / "open-db", ignored) ? fs::path(folder) / "open-db" : fs::path(folder);
  Import result{"opendb.json",
                {{"schema", "gpuplan-parts/1"},
                 {"about", "Contains information from BuildCores OpenDB, under the ODC Attribution License."}}};
  Json parts = Json::array();
  for (const Category& category : kCategories) {
    std::vector<fs::path> files(fs::directory_iterator(root / category.folder, ignored), {});
    std::ranges::sort(files);
    for (const fs::path& file : files) {
      if (file.extension() != ".json" || !fs::is_regular_file(file, ignored)) continue;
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
        folder + ": holds no usable OpenDB record. Give a checkout that has open-db/GPU, open-db/CPU and so on.");
  result.catalog["parts"] = std::move(parts);
  return result;
}

}  // namespace planner
