#include "planner/input/models.h"

#include <algorithm>
#include <filesystem>

#include "planner/input/diffusion_models.h"
#include "planner/input/gguf_file.h"
#include "planner/input/model_config.h"
#include "planner/input/model_entries.h"
#include "planner/input/model_lookup.h"
#include "reports/support/encoding.h"
#include "reports/support/files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace planner {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxConfigMib = 8;

std::vector<ModelArchitecture> all_architectures() {
  std::vector<ModelArchitecture> models;
  std::ranges::transform(model_entries(), std::back_inserter(models), architecture_of);
  std::ranges::move(diffusion_models(), std::back_inserter(models));
  return models;
}

/// A config.json is named after its folder, and any other file after itself.
std::string model_name_of(const fs::path& path) {
  const fs::path folder = path.parent_path().filename();
  const bool folder_has_name = !folder.empty() && folder != "." && folder != "..";
  if (path.filename() == "config.json" && folder_has_name) return folder.string();
  return path.filename().string();
}

ModelArchitecture model_in_file(fs::path path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) path /= "config.json";
  ModelArchitecture architecture =
      read_model_config(reports::parse_json(reports::read_text_file(path, kMaxConfigMib), path), path);
  architecture.name = reports::printable(reports::decode_text(model_name_of(path)));
  // An engine looks for config.json in the folder that it is given.
  if (path.filename() == "config.json")
    architecture.location = path.has_parent_path() ? path.parent_path().string() : ".";
  return architecture;
}

}  // namespace

const std::vector<ModelArchitecture>& known_models() {
  static const std::vector<ModelArchitecture> networks = all_architectures();
  return networks;
}

ModelArchitecture require_model(const std::string& name_or_path) {
  if (is_gguf_file(name_or_path)) return read_gguf_file(name_or_path);
  std::error_code ignored;
  const bool is_file = name_or_path == "-" || reports::lower(name_or_path).ends_with(".json") ||
                       fs::exists(fs::path(name_or_path) / "config.json", ignored);
  if (is_file) return model_in_file(name_or_path);
  if (auto model = find_known_model(name_or_path)) return *model;
  if (auto model = find_diffusion_model(name_or_path)) return *model;
  if (fs::exists(name_or_path, ignored)) return model_in_file(name_or_path);
  refuse_unknown_model(name_or_path);
}

}  // namespace planner
