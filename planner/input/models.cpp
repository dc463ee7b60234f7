#include "planner/input/models.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "planner/input/model_config.h"
#include "reports/support/data_files.h"
#include "reports/support/encoding.h"
#include "reports/support/files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace planner {
namespace {

namespace fs = std::filesystem;
using reports::Json;

constexpr size_t kMaxConfigMib = 8;

/// "meta-llama/Meta-Llama-3-8B-Instruct" and "llama 3 8b" have one key.
std::string key_of(const std::string& name) {
  std::string spaced = reports::lower(name.substr(name.rfind('/') + 1));
  std::ranges::replace_if(spaced, [](char c) { return c == '-' || c == '_' || c == ':'; }, ' ');
  std::string key;
  for (const std::string& word : reports::split(spaced, ' ')) {
    constexpr std::array kVariants{"meta", "instruct", "chat", "it", "hf", "uncased"};
    if (std::ranges::find(kVariants, word) == kVariants.end()) key += word;
  }
  return key;
}

struct Entry {
  std::vector<std::string> keys;
  Network network;
};

const std::vector<Entry>& entries() {
  static const std::vector<Entry> all = [] {
    const Json file = reports::load_data_file("models.json");
    if (!file.contains("models") || !file["models"].is_array())
      throw reports::InputError("models.json: models must be a list.");
    std::vector<Entry> list;
    for (const Json& model : file["models"]) {
      const auto name = reports::read_key<std::string>(model, "models.json", "name");
      const std::string origin = "models.json, " + name;
      Network network = model.contains("stages")
                            ? resnet(name, reports::read_key<std::vector<int>>(model, origin, "stages"),
                                     reports::read_key<int>(model, origin, "image_size"))
                            : read_model_config(model, origin);
      network.name = name;
      network.source = reports::read_key<std::string>(model, origin, "source");
      network.config.clear();
      list.push_back({{key_of(name), key_of(reports::read_key<std::string>(model, origin, "hub"))}, network});
    }
    return list;
  }();
  return all;
}

Network network_in_file(const std::string& given) {
  std::error_code ignored;
  const fs::path path = fs::is_directory(given, ignored) ? fs::path(given) / "config.json" : fs::path(given);
  Network network = read_model_config(reports::parse_json(reports::read_text_file(path, kMaxConfigMib), path), path);
  const fs::path folder = path.parent_path().filename();
  const bool named_by_folder = path.filename() == "config.json" && !folder.empty() && folder != "." && folder != "..";
  network.name = reports::printable(reports::decode_text(named_by_folder ? folder.string() : path.filename().string()));
  return network;
}

}  // namespace

const std::vector<Network>& known_networks() {
  static const std::vector<Network> networks = [] {
    std::vector<Network> all;
    for (const Entry& entry : entries()) all.push_back(entry.network);
    return all;
  }();
  return networks;
}

Network require_network(const std::string& name_or_path) {
  std::error_code ignored;
  const bool is_file = name_or_path == "-" || reports::lower(name_or_path).ends_with(".json") ||
                       fs::exists(fs::path(name_or_path) / "config.json", ignored);
  if (is_file) return network_in_file(name_or_path);
  const std::string key = key_of(name_or_path);
  for (const Entry& entry : entries()) {
    if (std::ranges::count(entry.keys, key) > 0) return entry.network;
  }
  if (fs::exists(name_or_path, ignored)) return network_in_file(name_or_path);
  // The names that share the longest start with it.
  std::vector<std::string> near;
  for (size_t length = key.size(); near.empty() && length >= 3; length = std::min<size_t>(length - 1, 64)) {
    for (const Entry& entry : entries()) {
      if (entry.keys.front().starts_with(key.substr(0, length))) near.push_back(entry.network.name);
    }
  }
  throw reports::InputError(
      fmt::format("--model: {} is neither one model of the catalog nor a file. {}a config.json, or see `gpuplan "
                  "catalog list --kind model`.",
                  reports::in_quotes(name_or_path), near.empty() ? "Give " : "Give " + reports::join(near) + " or "));
}

}  // namespace planner
