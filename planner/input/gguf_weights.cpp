#include "planner/input/gguf_weights.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <unordered_set>

#include "planner/input/gguf_types.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::in_quotes;
using NameParts = std::initializer_list<std::string_view>;

constexpr std::string_view kBlockPrefix = "blk.";
constexpr double kMaxBytesPerValue = 8;

bool starts_with_any(std::string_view name, NameParts starts) {
  return std::ranges::any_of(starts, [name](std::string_view start) { return name.starts_with(start); });
}

bool contains(std::string_view name, std::string_view part) { return name.find(part) != std::string_view::npos; }

void add(TensorSum& sum, const GgufTensor& tensor) {
  sum.parameters += tensor.parameters;
  sum.bytes += tensor.bytes;
}

/// The tensors of one layer. Their names tell its kind in any architecture.
class BlockTensors {
 public:
  /// `role` is the name after the layer's number, such as "attn_q.weight".
  void take(std::string_view role, const GgufTensor& tensor, const GgufKeys& keys) {
    const bool is_expert = contains(role, "exps.");
    add(is_expert ? block_.experts : block_.dense, tensor);
    if (!is_expert && starts_with_any(role, {"ffn_up", "ffn_gate", "ffn_down"}))
      block_.feed_forward += tensor.parameters;
    if (starts_with_any(role, {"attn_q.", "attn_qkv", "attn_q_b."})) {
      has_queries_ = true;
    } else if (role == "ssm_d" || role.starts_with("ssm_d.")) {
      is_state_space_ = true;
    } else if (role.starts_with("ssm_")) {
      is_recurrent_ = true;
    } else if (role.starts_with("shortconv.")) {
      is_convolution_ = true;
    } else if (contains(role, "conv") || contains(role, "compressor") ||
               starts_with_any(role, {"time_mix", "engram"})) {
      refuse_unknown_cache(keys, "the tensor " + in_quotes(tensor.name));
    }
  }

  GgufBlock block() const {
    GgufBlock block = block_;
    block.kind = kind();
    return block;
  }

 private:
  BlockKind kind() const {
    if (is_state_space_) return has_queries_ ? BlockKind::parallel : BlockKind::state_space;
    // Linear attention has queries too, and shares Mamba's names for the rest, but lacks its skip connection D.
    if (is_recurrent_) return BlockKind::linear_attention;
    if (is_convolution_) return BlockKind::short_convolution;
    return has_queries_ ? BlockKind::attention : BlockKind::no_mixer;
  }

  GgufBlock block_;
  bool has_queries_ = false;
  bool is_state_space_ = false;
  bool is_recurrent_ = false;
  bool is_convolution_ = false;
};

/// Splits "blk.7.attn_q.weight" into 7 and "attn_q.weight".
std::pair<size_t, std::string_view> split_block_name(std::string_view name, size_t blocks, const GgufKeys& keys) {
  const char* end = name.data() + name.size();
  size_t index = blocks;
  const std::string_view rest(std::from_chars(name.data() + kBlockPrefix.size(), end, index).ptr, end);
  if (index >= blocks || !rest.starts_with('.')) {
    keys.damaged(fmt::format("the tensor {} is in none of the {} layers of {}", in_quotes(name), blocks,
                             keys.full_name(".block_count")));
  }
  return {index, rest.substr(1)};
}

TensorSum& sum_outside_layers(const GgufTensor& tensor, GgufWeights& weights) {
  if (tensor.name == "output.weight") return weights.head;
  if (tensor.name == "token_embd.weight") {
    weights.token_width = tensor.row_length;
    return weights.token_table;
  }
  if (tensor.name.ends_with("_embd.weight")) return weights.tables;
  return weights.other;
}

/// Returns the parameters.
double check_sum(const TensorSum& sum, const GgufKeys& keys) {
  const bool has_a_bit_each = sum.parameters >= 0 && sum.bytes >= sum.parameters / 8;
  const bool is_whole = sum.parameters == std::floor(sum.parameters);
  if (!has_a_bit_each || !is_whole || sum.bytes > sum.parameters * kMaxBytesPerValue)
    keys.damaged(fmt::format("{:g} weights cannot take {:g} bytes", sum.parameters, sum.bytes));
  return sum.parameters;
}

double check_block(const GgufBlock& block, size_t index, const GgufKeys& keys) {
  // Only this architecture, the result of a search that prunes layers, has empty ones.
  if (block.dense.parameters == 0 && keys.architecture() != "deci")
    keys.damaged(fmt::format("layer {} has no tensors, though {} counts it", index, keys.full_name(".block_count")));
  if (block.feed_forward < 0 || block.feed_forward > block.dense.parameters)
    keys.damaged(fmt::format("the feed-forward block of layer {} does not fit in it", index));
  return check_sum(block.dense, keys) + check_sum(block.experts, keys);
}

}  // namespace

size_t count_layers(GgufKeys& keys) {
  const double blocks = keys.count(".block_count", 1, kMaxGgufLayers);
  const double draft_layers = keys.count_if_given(".nextn_predict_layers", 0, blocks).value_or(0);
  if (draft_layers == blocks) keys.fail("holds only the draft layers of a model. Give the model's own GGUF file.");
  return static_cast<size_t>(blocks - draft_layers);
}

GgufWeights add_up_tensors(const std::vector<GgufTensor>& tensors, GgufKeys& keys) {
  const auto all_blocks = static_cast<size_t>(keys.count(".block_count", 1, kMaxGgufLayers));
  std::vector<BlockTensors> blocks(count_layers(keys));
  GgufWeights weights;
  std::unordered_set<std::string_view> names;
  std::map<std::string_view, double> bytes_by_type;
  for (const GgufTensor& tensor : tensors) {
    if (!names.insert(tensor.name).second) keys.damaged("it has two tensors named " + in_quotes(tensor.name));
    // Ollama keeps vision and audio encoders in the same file.
    if (starts_with_any(tensor.name, {"v.", "a.", "mm.", "mtp.", "nextn."})) continue;
    if (tensor.name.starts_with(kBlockPrefix)) {
      const auto [index, role] = split_block_name(tensor.name, all_blocks, keys);
      if (index >= blocks.size()) continue;
      blocks[index].take(role, tensor, keys);
    } else {
      add(sum_outside_layers(tensor, weights), tensor);
    }
    bytes_by_type[tensor.type] += tensor.bytes;
  }
  std::ranges::transform(blocks, std::back_inserter(weights.blocks), &BlockTensors::block);
  const auto most = std::ranges::max_element(bytes_by_type, {}, [](const auto& entry) { return entry.second; });
  if (most != bytes_by_type.end()) weights.main_type = most->first;
  return weights;
}

void check_weights(const GgufWeights& weights, GgufKeys& keys) {
  if (weights.token_width < 1 || weights.token_table.parameters < weights.token_width)
    keys.damaged("the tensor token_embd.weight is missing");
  if (find_tensor_type(weights.main_type) == nullptr)
    keys.damaged(in_quotes(weights.main_type) + " is not a tensor type");
  if (weights.blocks.size() != count_layers(keys))
    keys.damaged(keys.full_name(".block_count") + " is not the number of layers");
  double parameters = 0;
  for (const TensorSum& sum : {weights.token_table, weights.tables, weights.head, weights.other})
    parameters += check_sum(sum, keys);
  for (size_t index = 0; index < weights.blocks.size(); ++index)
    parameters += check_block(weights.blocks[index], index, keys);
  if (parameters > kMaxGgufParameters)
    keys.damaged(fmt::format("its tensors add up to {:.3g} parameters, past the limit of 20 trillion", parameters));
}

void refuse_unknown_cache(const GgufKeys& keys, const std::string& evidence) {
  keys.fail(
      fmt::format("the size of the cache is not known for the architecture {}, which has {}. Give a similar model from "
                  "`gpuplan catalog list --kind model`.",
                  in_quotes(keys.architecture()), evidence));
}

}  // namespace planner
