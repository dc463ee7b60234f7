#include "planner/input/model_entries.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/input/model_config.h"
#include "reports/support/built_in_json.h"
#include "reports/support/data_files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::InputError;
using reports::Json;
using reports::read_key;

constexpr const char* kFile = "models.json";

template <class T>
void read_if_given(const Json& model, const std::string& origin, const char* key, T& value) {
  if (model.contains(key)) value = read_key<T>(model, origin, key);
}

std::string origin_of(const std::string& name) { return fmt::format("{}, {}", kFile, name); }

ModelEntry read_entry(const Json& model) {
  ModelEntry entry{.name = read_key<std::string>(model, kFile, "name"), .json = &model};
  const std::string origin = origin_of(entry.name);
  entry.hub = read_key<std::string>(model, origin, "hub");
  read_if_given(model, origin, "aliases", entry.aliases);
  read_if_given(model, origin, "ollama", entry.ollama_tags);
  read_if_given(model, origin, "ollama_precision", entry.ollama_precision);
  read_if_given(model, origin, "superseded", entry.superseded);
  return entry;
}

std::vector<ModelEntry> read_entries(const Json& file) {
  if (!file.contains("models") || !file["models"].is_array()) throw InputError("models.json: models must be a list.");
  std::vector<ModelEntry> entries;
  entries.reserve(file["models"].size());
  for (const Json& model : file["models"]) entries.push_back(read_entry(model));
  return entries;
}

/// The built-in file has one entry on each line, so an entry can be parsed without the others.
std::optional<Json> built_in_entry(const std::string& name) {
  if (reports::has_user_file(kFile)) return std::nullopt;
  const std::string_view text = reports::embedded_files().at(kFile);
  const size_t start = text.find(fmt::format(R"({{"name": "{}",)", name));
  if (start == std::string_view::npos) return std::nullopt;
  const size_t end = text.rfind('}', text.find('\n', start)) + 1;
  return reports::parse_built_in_json(text.substr(start, end - start));
}

std::optional<Json> find_entry(const std::string& name) {
  if (auto model = built_in_entry(name)) return model;
  const auto found = std::ranges::find(model_entries(), name, &ModelEntry::name);
  if (found == model_entries().end()) return std::nullopt;
  return *found->json;
}

/// The entry's own keys over those of the entry that it is the same as.
Json sizes_of(const Json& model, const std::string& origin) {
  if (!model.contains("same_as")) return model;
  const auto name = read_key<std::string>(model, origin, "same_as");
  std::optional<Json> sizes = find_entry(name);
  if (!sizes || sizes->contains("same_as")) {
    throw InputError(fmt::format("{}: same_as is {}. Give the name of an entry that has its own sizes.", origin,
                                 reports::in_quotes(name)));
  }
  sizes->update(model);
  return *sizes;
}

/// An entry is a ResNet if it has "stages", and otherwise has the keys of a config.json.
ModelArchitecture read_network(const Json& sizes, const std::string& origin) {
  if (!sizes.contains("stages")) return read_model_config(sizes, origin);
  return resnet("", read_key<std::vector<int>>(sizes, origin, "stages"), read_key<int>(sizes, origin, "image_size"));
}

ModelArchitecture read_architecture(const Json& model) {
  const auto name = read_key<std::string>(model, kFile, "name");
  const std::string origin = origin_of(name);
  ModelArchitecture architecture = read_network(sizes_of(model, origin), origin);
  architecture.name = name;
  architecture.source = read_key<std::string>(model, origin, "source");
  architecture.location = read_key<std::string>(model, origin, "hub");
  architecture.config.clear();
  read_if_given(model, origin, "gguf_repository", architecture.gguf_repository);
  read_if_given(model, origin, "superseded", architecture.superseded);
  return architecture;
}

}  // namespace

const std::vector<ModelEntry>& model_entries() {
  static const Json file = reports::load_data_file(kFile);
  static const std::vector<ModelEntry> entries = read_entries(file);
  return entries;
}

ModelArchitecture architecture_of(const ModelEntry& entry) { return read_architecture(*entry.json); }

std::vector<ModelArchitecture> current_models() {
  std::vector<ModelArchitecture> models;
  if (reports::has_user_file(kFile)) {
    for (const ModelEntry& entry : model_entries()) {
      if (!entry.superseded) models.push_back(architecture_of(entry));
    }
    return models;
  }
  for (const std::string& line : reports::split(reports::embedded_files().at(kFile), '\n')) {
    if (line.starts_with(R"(    {"name": )") && line.find(R"("superseded": true)") == std::string::npos)
      models.push_back(read_architecture(reports::parse_built_in_json(line.substr(0, line.rfind('}') + 1))));
  }
  return models;
}

std::optional<ModelArchitecture> model_named(const std::string& name) {
  const std::optional<Json> model = find_entry(name);
  if (!model) return std::nullopt;
  return read_architecture(*model);
}

}  // namespace planner
