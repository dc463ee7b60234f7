#include "planner/input/model_types.h"

#include <algorithm>
#include <array>

namespace planner {
namespace {

bool uses_sliding_window(const ModelType& type) {
  if (type.full_attention_every > 0) return true;
  constexpr std::array kPrefixes{"mistral", "ministral", "mixtral", "phi3",      "phimoe",
                                 "qwen2",   "qwen3",     "smollm3", "starcoder2"};
  return std::ranges::any_of(kPrefixes, [&type](const char* prefix) { return type.name.starts_with(prefix); });
}

std::vector<ModelType> make_model_types() {
  using enum ModelType::Shape;
  constexpr const char* kKvHeads = "num_key_value_heads";
  constexpr const char* kHeadDim = "head_dim";
  std::vector<ModelType> all;
  const auto add = [&all](std::initializer_list<const char*> names, ModelType type) {
    for (const char* name : names) {
      type.name = name;
      type.sliding_window = uses_sliding_window(type);
      all.push_back(type);
    }
  };
  add({"llama", "phi3", "olmo", "olmo2", "granite", "qwen"}, {});
  add({"mistral", "ministral", "qwen2", "stablelm"}, {.required_keys = {kKvHeads}});
  add({"qwen3", "glm", "glm4"}, {.required_keys = {kKvHeads, kHeadDim}});
  add({"mixtral", "phimoe"}, {.required_keys = {kKvHeads}, .moe = true});
  add({"olmoe"}, {.moe = true});
  add({"qwen2_moe"},
      {.required_keys = {kKvHeads, "moe_intermediate_size", "shared_expert_intermediate_size"}, .moe = true});
  add({"qwen3_moe", "glm4_moe"}, {.required_keys = {kKvHeads, "moe_intermediate_size"}, .moe = true});
  add({"deepseek_v2", "deepseek_v3"},
      {.required_keys = {"moe_intermediate_size", "kv_lora_rank", "first_k_dense_replace", "n_shared_experts"},
       .moe = true});
  add({"gpt_oss"}, {.required_keys = {kKvHeads, kHeadDim, "sliding_window"}, .moe = true, .full_attention_every = 2});
  add({"llama4_text"},
      {.required_keys = {kKvHeads, kHeadDim, "intermediate_size_mlp"}, .moe = true, .full_attention_every = 4});
  add({"smollm3"}, {.tied = true, .required_keys = {kKvHeads}});
  add({"cohere"}, {.tied = true});
  add({"gemma"}, {.tied = true, .required_keys = {kKvHeads, kHeadDim}});
  add({"gemma2"}, {.tied = true, .required_keys = {kKvHeads, kHeadDim, "sliding_window"}, .full_attention_every = 2});
  add({"gemma3_text"},
      {.tied = true, .required_keys = {kKvHeads, kHeadDim, "sliding_window"}, .full_attention_every = 6});
  add({"gpt_neox", "phi"}, {.gated = false});
  add({"gptj"}, {.gated = false, .default_4x_ffn = true});
  add({"starcoder2"}, {.gated = false, .tied = true, .required_keys = {kKvHeads}});
  add({"bloom", "falcon"}, {.gated = false, .tied = true, .default_4x_ffn = true});
  add({"gpt2", "gpt_bigcode", "opt"},
      {.gated = false, .tied = true, .learned_positions = true, .default_4x_ffn = true});
  add({"bert", "roberta", "xlm-roberta", "camembert", "distilbert", "mpnet"},
      {.shape = text_encoder, .gated = false, .learned_positions = true});
  add({"deberta-v2"}, {.shape = text_encoder, .gated = false});
  add({"modernbert"}, {.shape = text_encoder});
  add({"vit", "deit", "beit", "dinov2"}, {.shape = image_encoder, .gated = false});
  add({"t5", "mt5"}, {.shape = encoder_decoder, .gated = false, .tied = true, .required_keys = {"d_kv"}});
  add({"bart", "mbart"}, {.shape = encoder_decoder, .gated = false, .tied = true, .learned_positions = true});
  return all;
}

}  // namespace

const std::vector<ModelType>& model_types() {
  static const std::vector<ModelType> types = make_model_types();
  return types;
}

}  // namespace planner
