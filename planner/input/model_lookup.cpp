#include "planner/input/model_lookup.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "planner/input/diffusion_models.h"
#include "planner/input/model_entries.h"
#include "planner/input/model_name.h"
#include "reports/support/errors.h"
#include "reports/support/text.h"

namespace planner {
namespace {

// Several times the longest name of a repository. It bounds the time that a very long name takes.
constexpr size_t kMaxModelNameLength = 512;
constexpr size_t kMinSharedPrefix = 3;
constexpr size_t kMaxSuggestions = 16;

struct Match {
  const ModelEntry* entry = nullptr;
  /// The name is of another model with the entry's shape.
  bool same_shape_only = false;
  bool from_ollama = false;
};

template <class Predicate>
const ModelEntry* first_entry(Predicate predicate) {
  const auto found = std::ranges::find_if(model_entries(), predicate);
  return found == model_entries().end() ? nullptr : &*found;
}

std::string without_owner(const std::string& repository) { return repository.substr(repository.rfind('/') + 1); }

/// Those who requantise a model may put its owner in the name, as in "bartowski/Qwen_Qwen3-8B-GGUF".
bool is_key_of_repository(const std::string& key, const std::string& repository) {
  return key == model_key(without_owner(repository)) || key == model_key(repository);
}

const ModelEntry* entry_with_key(const std::string& key) {
  return first_entry(
      [&](const ModelEntry& entry) { return key == model_key(entry.name) || is_key_of_repository(key, entry.hub); });
}

const ModelEntry* entry_with_alias(const std::string& key) {
  return first_entry([&](const ModelEntry& entry) {
    return std::ranges::any_of(entry.aliases, [&](const auto& alias) { return is_key_of_repository(key, alias); });
  });
}

const ModelEntry* entry_with_tag(const std::string& key) {
  return first_entry([&](const ModelEntry& entry) {
    return std::ranges::any_of(entry.ollama_tags, [&](const auto& tag) { return key == model_key(tag); });
  });
}

/// Only in Ollama's own spelling: "llama2" is its 7B model, and "llama-2" is a family. The catalog's names come first,
/// so "deepseek-r1" is the model on Hugging Face.
const ModelEntry* ollama_default(const std::string& family) {
  if (first_entry([&](const ModelEntry& entry) { return entry.name == family; }) != nullptr) return nullptr;
  const std::string tag = family + ":latest";
  return first_entry([&](const ModelEntry& entry) { return std::ranges::count(entry.ollama_tags, tag) > 0; });
}

const ModelEntry* ollama_entry(const ModelName& name) {
  if (name.is_tag) return entry_with_tag(model_key(name.model));
  if (name.repository.empty()) return ollama_default(name.model);
  return nullptr;
}

/// A name without any separator, such as "llama38b", cannot keep its numbers apart.
const ModelEntry* entry_run_together(const std::string& name) {
  return first_entry(
      [&](const ModelEntry& entry) { return name == reports::replace_all(model_key(entry.name), "-", ""); });
}

/// Another training of a model that ships quantised may ship in another precision, so it does not match.
const ModelEntry* other_training(const std::string& name) {
  const std::string key = network_key(name);
  const ModelEntry* entry = entry_with_key(key);
  if (entry == nullptr) entry = entry_with_tag(key);
  if (entry == nullptr || architecture_of(*entry).shipped_precision) return nullptr;
  return entry;
}

Match find_match(const ModelName& name) {
  if (const auto* entry = ollama_entry(name)) return {.entry = entry, .from_ollama = true};
  const std::string model = reports::replace_all(name.model, ":latest", "");
  const std::string key = model_key(model);
  if (const auto* entry = entry_with_key(key)) return {entry};
  if (const auto* entry = entry_with_alias(key)) return {.entry = entry, .same_shape_only = true};
  if (const auto* entry = entry_with_tag(key)) return {entry};
  if (const auto* entry = entry_run_together(model)) return {entry};
  return {.entry = other_training(model), .same_shape_only = true};
}

std::optional<Precision> precision_of(const ModelName& name, const Match& match, std::optional<Precision> shipped) {
  // The GGUF files of a model that was trained in MXFP4 keep its experts so, whatever type they are named after.
  if (shipped == Precision::mxfp4 && (name.is_gguf || name.is_tag)) return shipped;
  if (name.precision) return name.precision;
  const bool is_in_ollama = !match.entry->ollama_tags.empty();
  if (match.from_ollama || (name.is_tag && is_in_ollama)) return match.entry->ollama_precision;
  // llama.cpp picks q4_k_m from a repository.
  if (name.is_gguf) return Precision::q4_k_m;
  return shipped;
}

/// The entry's GGUF repository holds one model, which is not the base model or a fine-tune of the same shape.
bool is_entrys_own_model(const ModelName& name, const Match& match) {
  if (match.same_shape_only) return false;
  const std::string own = reports::lower(without_owner(match.entry->hub));
  return name.repository.empty() || reports::lower(name.repository).find(own) != std::string::npos;
}

/// The catalog's names whose keys share the longest prefix with this one. Of a large family, the current ones.
std::vector<std::string> similar_names(const std::string& key) {
  std::vector<ModelEntry> entries = model_entries();
  for (const ModelArchitecture& model : diffusion_models()) entries.push_back({.name = model.name});
  std::vector<const ModelEntry*> similar;
  size_t longest = kMinSharedPrefix;
  for (const ModelEntry& entry : entries) {
    const std::string other = model_key(entry.name);
    const auto shared = static_cast<size_t>(std::ranges::mismatch(key, other).in1 - key.begin());
    if (shared > longest) similar.clear();
    longest = std::max(longest, shared);
    if (shared == longest) similar.push_back(&entry);
  }
  if (similar.size() > kMaxSuggestions) std::erase_if(similar, [](const auto* entry) { return entry->superseded; });
  std::vector<std::string> names(similar.size());
  std::ranges::transform(similar, names.begin(), &ModelEntry::name);
  return names;
}

}  // namespace

std::optional<ModelArchitecture> find_known_model(const std::string& text) {
  if (text.size() > kMaxModelNameLength) return std::nullopt;
  if (auto model = model_named(text)) return model;
  const ModelName name = parse_model_name(text);
  const Match match = find_match(name);
  if (match.entry == nullptr) return std::nullopt;
  ModelArchitecture model = architecture_of(*match.entry);
  const std::optional<Precision> precision = precision_of(name, match, model.shipped_precision);
  if (precision != model.shipped_precision) {
    model.shipped_bits.reset();
    // vLLM would need another repository for such a format.
    if (precision && !llama_cpp_can_load(*precision)) model.location.clear();
  }
  model.shipped_precision = precision;
  if (!is_entrys_own_model(name, match)) model.gguf_repository.reset();
  if (!name.repository.empty()) model.location = name.repository;
  if (!name.repository.empty() && name.is_gguf) model.gguf_repository = name.repository;
  return model;
}

void refuse_unknown_model(const std::string& text) {
  const ModelName name = parse_model_name(text.substr(0, kMaxModelNameLength));
  // This throws, with the same advice as --precision gives.
  if (!name.unknown_quantisation.empty()) parse_precision(name.unknown_quantisation, "--model");
  if (reports::lower(name.repository).find("mlx") != std::string::npos) {
    throw reports::InputError(
        fmt::format("--model: {} is in MLX's format, which is not modelled. Give the model's own name, with "
                    "--precision q4_k_m for 4 bits.",
                    reports::in_quotes(text)));
  }
  std::string suggestions = reports::join(similar_names(model_key(name.model)));
  if (!suggestions.empty()) suggestions += " or ";
  throw reports::InputError(
      fmt::format("--model: {} is neither a model in the catalog nor a file. Give {}a config.json, or see `gpuplan "
                  "catalog list --kind "
                  "model`.",
                  reports::in_quotes(text), suggestions));
}

}  // namespace planner
