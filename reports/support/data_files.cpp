#include "reports/support/data_files.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "reports/support/json.h"

namespace reports {

namespace {

std::optional<Json> users_file(const std::string& name) {
  namespace fs = std::filesystem;
  const char* folder = std::getenv("GPUBENCH_DATA_DIR");
  if (folder == nullptr || *folder == '\0') return std::nullopt;
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored))
    throw InputError(fmt::format("GPUBENCH_DATA_DIR: {} is not a folder. Correct or unset the variable.", folder));
  const fs::path path = fs::path(folder) / name;
  if (!fs::exists(path, ignored)) return std::nullopt;
  Json json = read_json_file(path);
  require_schema(json, path, "gpuplan-" + path.stem().string(), 1);
  return json;
}

}  // namespace

Json load_data_file(const std::string& name) {
  auto users = users_file(name);
  return users ? std::move(*users) : parse_json(embedded_files().at(name), name);
}

std::vector<Json> load_data_layers(const std::string& name) {
  std::vector<Json> layers;
  layers.push_back(parse_json(embedded_files().at(name), name));
  if (auto users = users_file(name)) layers.push_back(std::move(*users));
  return layers;
}

}  // namespace reports
