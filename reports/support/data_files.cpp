#include "reports/support/data_files.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "reports/support/built_in_json.h"
#include "reports/support/json.h"

namespace reports {

namespace {

Json parse_embedded_file(const std::string& name) { return parse_built_in_json(embedded_files().at(name)); }

std::optional<std::filesystem::path> find_user_file(const std::string& name) {
  namespace fs = std::filesystem;
  const char* folder = std::getenv("GPUBENCH_DATA_DIR");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored))
    throw InputError(fmt::format("GPUBENCH_DATA_DIR: {} is not a folder. Correct or unset the variable.", folder));
  fs::path path = fs::path(folder) / name;
  if (!fs::exists(path, ignored)) return std::nullopt;
  return path;
}

std::optional<Json> read_user_file(const std::string& name) {
  const auto path = find_user_file(name);
  if (!path) return std::nullopt;
  Json json = read_json_file(*path);
  require_schema(json, *path, "gpuplan-" + path->stem().string(), 1);
  return json;
}

}  // namespace

bool has_user_file(const std::string& name) { return find_user_file(name).has_value(); }

Json load_data_file(const std::string& name) {
  if (auto user_file = read_user_file(name)) return std::move(*user_file);
  return parse_embedded_file(name);
}

std::vector<Json> load_data_layers(const std::string& name) {
  std::vector<Json> layers;
  layers.push_back(parse_embedded_file(name));
  if (auto user_file = read_user_file(name)) layers.push_back(std::move(*user_file));
  return layers;
}

}  // namespace reports
