#include "planner/input/gguf_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "planner/input/gguf_layers.h"
#include "planner/input/gguf_types.h"
#include "planner/input/gguf_weights.h"
#include "reports/support/encoding.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::in_quotes;
using reports::Json;

constexpr double kMaxExperts = 1 << 16;
constexpr const char* kMetadataKey = "gguf_metadata";

[[noreturn]] void refuse_kind(const GgufKeys& keys, const std::string& kind) {
  keys.fail(fmt::format("holds {}. Give the GGUF file of a language model that generates text.", kind));
}

void require_language_model(GgufKeys& keys) {
  constexpr auto kDiffusion = std::to_array<std::string_view>({"dream", "llada", "llada-moe", "rnd1"});
  constexpr auto kDrafts = std::to_array<std::string_view>({"dflash", "eagle3", "gemma4-assistant"});
  const std::string type = keys.text("general.type");
  const std::string& architecture = keys.architecture();
  if (type == "adapter") refuse_kind(keys, "a LoRA adapter, without its model");
  if (type == "mmproj" || architecture == "clip") refuse_kind(keys, "a vision or audio projector (mmproj)");
  if (!type.empty() && type != "model") refuse_kind(keys, "no model: its general.type is " + in_quotes(type));
  if (architecture.empty()) refuse_kind(keys, "no language model: general.architecture is missing");
  if (std::ranges::count(kDiffusion, architecture) > 0) refuse_kind(keys, "a diffusion model");
  if (std::ranges::count(kDrafts, architecture) > 0) refuse_kind(keys, "a draft model for speculative decoding");
}

void require_generation(GgufKeys& keys) {
  const bool is_pooled = keys.count_if_given(".pooling_type", -1, kMaxGgufWidth) > 0;
  if (is_pooled || keys.count_if_given(".attention.causal", 0, 1) == 0)
    refuse_kind(keys, "an embedding or reranking model");
}

void require_layers(const std::vector<GgufTensor>& tensors, const GgufKeys& keys) {
  if (tensors.empty()) refuse_kind(keys, "no tensors, only metadata such as a vocabulary");
  if (std::ranges::any_of(tensors, [](const GgufTensor& tensor) { return tensor.name.starts_with("blk."); })) return;
  refuse_kind(keys, fmt::format("no decoder layers, like a diffusion or speech model: its architecture is {}",
                                in_quotes(keys.architecture())));
}

void add_weights(const GgufWeights& weights, ModelArchitecture& model) {
  model.tied = weights.head.parameters == 0;
  const TensorSum& head = model.tied ? weights.token_table : weights.head;
  model.head_parameters = head.parameters;
  model.embedding_parameters = weights.token_table.parameters + weights.tables.parameters;
  model.parameters = model.embedding_parameters + weights.head.parameters + weights.other.parameters;
  WeightSizes sizes{.embedding = weights.tables.bytes, .head = head.bytes + weights.other.bytes};
  if (!model.tied) sizes.embedding += weights.token_table.bytes;
  for (const GgufBlock& block : weights.blocks) {
    sizes.layers.push_back({block.dense.bytes, block.experts.bytes});
    model.parameters += block.dense.parameters + block.experts.parameters;
    model.expert_parameters += block.experts.parameters;
  }
  model.file_weights = sizes;
}

/// Layers can differ in how many experts a token uses.
double read_active_share(const ModelArchitecture& model, GgufKeys& keys) {
  if (!model.is_mixture_of_experts()) {
    if (keys.count_if_given(".expert_count", 0, kMaxExperts).value_or(0) <= 1) return 1;
    keys.fail("has experts, but not as the merged tensors that llama.cpp loads. Give a newer conversion of the model.");
  }
  const double experts = keys.count(".expert_count", 1, kMaxExperts);
  const std::vector<double> used = keys.for_each_layer(".expert_used_count", model.layer_list.size(), experts);
  double active = 0;
  for (size_t index = 0; index < used.size(); ++index)
    active += model.layer_list[index].expert_parameters * used[index] / experts;
  if (active == 0) keys.damaged(keys.full_name(".expert_used_count") + " is missing or zero");
  return active / model.expert_parameters;
}

/// For one token in the average layer.
double activation_values(const GgufWeights& weights, const ModelArchitecture& model) {
  double attention = 0;
  for (const Layer& layer : model.layer_list) attention += 2 * layer.attention_width + layer.kv_values;
  // A feed-forward matrix has one side as wide as the model, and a token has a value for each row of the other.
  double feed_forward = model.expert_parameters * model.active_share;
  for (const GgufBlock& block : weights.blocks) feed_forward += block.feed_forward;
  return 4 * model.hidden + (attention + feed_forward / model.hidden) / model.layers;
}

ModelArchitecture build_model(const GgufWeights& weights, GgufKeys& keys, const std::string& path) {
  check_weights(weights, keys);
  ModelArchitecture model;
  model.source = "Its GGUF file";
  model.location = reports::printable(reports::decode_text(path));
  model.max_context_length = static_cast<int>(keys.count(".context_length", 1, kMaxGgufTokens));
  model.hidden = keys.count(".embedding_length", 1, kMaxGgufWidth);
  if (model.hidden != weights.token_width) {
    keys.damaged(fmt::format("{} is {}, but token_embd.weight is {} wide", keys.full_name(".embedding_length"),
                             model.hidden, weights.token_width));
  }
  add_weights(weights, model);
  read_gguf_layers(weights.blocks, keys, model);
  model.active_share = read_active_share(model, keys);
  model.layers = static_cast<double>(model.layer_list.size());
  model.activation_values = activation_values(weights, model);
  model.shipped_precision = precision_of_file(keys.count_if_given("general.file_type", 0, kMaxGgufTokens),
                                              *find_tensor_type(weights.main_type));
  model.config = reports::compact_json(
      {{"path", model.location}, {kMetadataKey, keys.used()}, {"weights", reports::write_json(weights)}});
  return model;
}

/// A file's name tells quantisations apart, which general.name does not. But Ollama names a file after its hash.
std::string name_of_model(const Json& metadata, const std::filesystem::path& path) {
  std::string name = reports::decode_text(path.filename().string());
  const Json given = metadata.value("general.name", Json());
  if (!reports::lower(name).ends_with(".gguf") && given.is_string() && !reports::trim(given.get<std::string>()).empty())
    name = given.get<std::string>();
  return reports::printable(name);
}

}  // namespace

ModelArchitecture model_of_gguf(const GgufHeader& header, const std::string& path) {
  GgufKeys keys(header.metadata, path);
  require_language_model(keys);
  require_layers(header.tensors, keys);
  require_generation(keys);
  ModelArchitecture model = build_model(add_up_tensors(header.tensors, keys), keys, path);
  model.name = name_of_model(header.metadata, path);
  return model;
}

bool is_saved_gguf(const Json& config) { return config.contains(kMetadataKey); }

ModelArchitecture read_saved_gguf(const Json& config, const std::string& origin) {
  GgufKeys keys(config.at(kMetadataKey), origin);
  require_language_model(keys);
  require_generation(keys);
  const auto weights = reports::read_key<GgufWeights>(config, origin, "weights");
  return build_model(weights, keys, reports::read_key<std::string>(config, origin, "path"));
}

}  // namespace planner
