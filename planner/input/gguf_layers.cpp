// Which keys decide each cache, and the defaults that files leave out, follow llama.cpp at commit f5e6915c2.

#include "planner/input/gguf_layers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace planner {
namespace {

constexpr double kMaxHeads = 4096;
constexpr double kMaxHeadWidth = 1 << 14;
constexpr const char* kPattern = ".attention.sliding_window_pattern";

/// Which layers have a sliding window, where the file need not say.
struct WindowRule {
  std::string_view architecture;
  /// One layer in this many has full attention. With 1 every layer has, and with 0 none.
  int period;
  bool full_first = false;
  double default_window = 0;
};

/// "gptoss" is Ollama's spelling.
constexpr auto kWindowRules = std::to_array<WindowRule>({
    {"afmoe", 4},
    {"cohere2", 4},
    {"cohere2moe", 4, true},
    {"exaone-moe", 4},
    {"exaone4", 4},
    {"gemma2", 2, false, 4096},
    {"gemma3", 6},
    {"gemma3n", 5},
    {"gpt-oss", 2},
    {"gptoss", 2},
    {"laguna", 4, true},
    {"lfm2", 0},
    {"limite", 4},
    {"llama4", 4, false, 8192},
    {"mellum", 4},
    {"muse-glimmer", 4},
    {"olmo2", 4},
    {"plamo3", 8},
    {"smallthinker", 4, true},
});

/// Their files may give a window, but llama.cpp caches every token.
constexpr auto kIgnoreWindow =
    std::to_array<std::string_view>({"deepseek2", "lfm2moe", "llama", "mistral3", "mistral4", "phi3", "phimoe", "qwen2",
                                     "qwen2moe", "qwen3", "qwen3moe", "starcoder2"});

/// Each of these keys means layers that run several times, or that share or compress their caches in other ways.
constexpr auto kUnknownCacheKeys = std::to_array<const char*>(
    {".attention.compress_ratios", ".attention.kv_source_layers", ".attention.kv_source_map",
     ".attention.key_length_mla_swa", ".attention.indexer.block_size", ".attention.indexer.kpool",
     ".attention.indexer.source_layers", ".loop.count", ".hrm.h_cycles", ".metis.pass_count"});

double largest(const std::vector<double>& values) { return values.empty() ? 0 : std::ranges::max(values); }

class LayerReader {
 public:
  LayerReader(GgufKeys& keys, const ModelArchitecture& model, size_t layers)
      : keys_(keys),
        hidden_(model.hidden),
        context_(model.max_context_length.value_or(0)),
        layers_(layers),
        heads_(keys.for_each_layer(".attention.head_count", layers, kMaxHeads)),
        kv_heads_(keys.for_each_layer(".attention.head_count_kv", layers, kMaxHeads)),
        indexed_(keys.for_each_layer(".attention.indexer.types", layers, 1)),
        recurrent_(keys.for_each_layer(".attention.recurrent_layers", layers, 1)) {
    if (kv_heads_.empty()) kv_heads_ = heads_;
    refuse_unknown_caches();
    read_windows();
  }

  double heads() const { return largest(heads_); }
  double kv_heads() const { return largest(kv_heads_); }

  Layer layer(size_t index, const GgufBlock& block) {
    Layer layer{.mixer = Mixer::none,
                .has_feed_forward = block.feed_forward + block.experts.parameters > 0,
                .dense_parameters = block.dense.parameters,
                .expert_parameters = block.experts.parameters};
    if (block.kind != BlockKind::no_mixer && block.kind != BlockKind::attention) add_state(block.kind, layer);
    if (block.kind == BlockKind::attention || block.kind == BlockKind::parallel) add_attention(index, layer);
    if (!recurrent_.empty() && recurrent_[index] == 1 && layer.state_values == 0)
      refuse_unknown_cache(keys_, "recurrent layers of an unknown kind");
    return layer;
  }

 private:
  void refuse_unknown_caches() {
    for (const char* key : kUnknownCacheKeys) {
      if (keys_.find(key) != nullptr) refuse_unknown_cache(keys_, "the key " + keys_.full_name(key));
    }
    if (keys_.count_if_given(".num_loops", 0, kMaxGgufLayers) > 1) refuse_unknown_cache(keys_, "layers that repeat");
    if (keys_.architecture() == "minimax-01") refuse_unknown_cache(keys_, "recurrent layers of an unknown kind");
  }

  void read_windows() {
    windows_.assign(layers_, 0);
    if (std::ranges::count(kIgnoreWindow, keys_.architecture()) > 0) return;
    const auto known = std::ranges::find(kWindowRules, keys_.architecture(), &WindowRule::architecture);
    const WindowRule rule = known == kWindowRules.end() ? WindowRule{"", -1} : *known;
    const double window =
        keys_.count_if_given(".attention.sliding_window", 0, kMaxGgufTokens).value_or(rule.default_window);
    if (window == 0) return;
    const reports::Json* pattern = keys_.find(kPattern);
    if (pattern != nullptr && pattern->is_array()) {
      windows_ = keys_.for_each_layer(kPattern, layers_, 1);
      for (double& each : windows_) each *= window;
      return;
    }
    const double period = keys_.count_if_given(kPattern, 0, kMaxGgufLayers).value_or(rule.period);
    if (period >= 0) return repeat_windows(window, static_cast<size_t>(period), rule.full_first);
    if (window < context_) refuse_unknown_cache(keys_, "a sliding window, but no word of the layers that use it");
  }

  void repeat_windows(double window, size_t period, bool full_first) {
    windows_.assign(layers_, window);
    if (period == 0) return;
    for (size_t index = full_first ? 0 : period - 1; index < layers_; index += period) windows_[index] = 0;
  }

  /// `part` is "key" or "value".
  double head_width(const std::string& part, bool has_window) {
    const std::string key = ".attention." + part + "_length";
    if (has_window && keys_.find(key + "_swa") != nullptr) return keys_.count(key + "_swa", 1, kMaxHeadWidth);
    if (keys_.find(key) == nullptr && hidden_ >= heads()) return std::floor(hidden_ / heads());
    return keys_.count(key, 1, kMaxHeadWidth);
  }

  /// The last layers of some models read the cache of an earlier one.
  bool has_own_cache(size_t index) {
    // llama.cpp fixes the number for Gemma 3n, whatever the file says.
    constexpr size_t kGemma3nCaches = 20;
    if (keys_.architecture() == "gemma3n") return index < kGemma3nCaches;
    const auto layers = static_cast<double>(layers_);
    return static_cast<double>(index) <
           layers - keys_.count_if_given(".attention.shared_kv_layers", 0, layers).value_or(0);
  }

  /// Sparse attention caches one more key for each token, with which an indexer picks the tokens to attend to.
  double indexer_values(size_t index) {
    const double width = keys_.count_if_given(".attention.indexer.key_length", 0, kMaxHeadWidth).value_or(0);
    if (!indexed_.empty()) return width * indexed_[index];
    // Early files of GLM-5.2, known by their context length, omit that four layers share an indexer.
    const bool shares_indexers = keys_.architecture() == "glm-dsa" && context_ >= 1 << 20;
    if (shares_indexers && index >= 2 && index % 4 != 2) return 0;
    return width;
  }

  void require_heads(size_t index) const {
    if (heads_.empty()) keys_.damaged(keys_.full_name(".attention.head_count") + " is missing");
    if (kv_heads_[index] >= 1 && kv_heads_[index] <= heads_[index]) return;
    keys_.damaged(fmt::format("layer {} has attention, but {} gives it {:g} heads and {:g} KV heads", index,
                              keys_.full_name(".attention.head_count"), heads_[index], kv_heads_[index]));
  }

  void add_attention(size_t index, Layer& layer) {
    require_heads(index);
    layer.window = windows_[index];
    layer.mixer = layer.window > 0 ? Mixer::sliding_window : Mixer::full_attention;
    const double key = head_width("key", layer.window > 0);
    double both = key + head_width("value", layer.window > 0);
    layer.kv_values_read = kv_heads_[index] * both;
    // Without this key, an old DeepSeek file caches whole keys and values. With it, the values are part of the keys.
    if (const auto latent_key = keys_.count_if_given(".attention.key_length_mla", 0, kMaxHeadWidth); latent_key > 0) {
      if (layer.window > 0) refuse_unknown_cache(keys_, "latent attention with a sliding window");
      layer.mixer = Mixer::latent_attention;
      layer.kv_values_read = kv_heads_[index] * key;
      both = *latent_key + keys_.count(".attention.value_length_mla", 1, kMaxHeadWidth);
    }
    layer.kv_values_read += indexer_values(index);
    layer.attention_width = heads_[index] * both / 2;
    if (!has_own_cache(index)) return;
    layer.kv_values = layer.kv_values_read;
    layer.index_values = indexer_values(index);
  }

  /// A state is a matrix for each head, and the last inputs of a short convolution.
  double state_values() {
    const double past_inputs = keys_.count(".ssm.conv_kernel", 1, 64) - 1;
    if (const auto width = keys_.count_if_given(".kda.head_dim", 1, kMaxHeadWidth)) {
      if (heads() == 0) keys_.damaged(keys_.full_name(".attention.head_count") + " is missing or zero");
      return heads() * *width * (*width + 3 * past_inputs);
    }
    const double inner = keys_.count(".ssm.inner_size", 1, kMaxGgufWidth);
    const double state = keys_.count(".ssm.state_size", 1, kMaxHeadWidth);
    const double groups = keys_.count_if_given(".ssm.group_count", 0, kMaxHeads).value_or(0);
    return inner * state + past_inputs * (inner + 2 * groups * state);
  }

  void add_state(BlockKind kind, Layer& layer) {
    layer.mixer = kind == BlockKind::linear_attention ? Mixer::linear_attention : Mixer::state_space;
    if (kind == BlockKind::short_convolution) {
      layer.state_values = hidden_ * (keys_.count(".shortconv.l_cache", 2, 64) - 1);
    } else {
      layer.state_values = state_values();
    }
  }

  GgufKeys& keys_;
  double hidden_;
  double context_;
  size_t layers_;
  // Each has an entry for each layer, or is empty if the file does not give it.
  std::vector<double> heads_;
  std::vector<double> kv_heads_;
  std::vector<double> indexed_;
  std::vector<double> recurrent_;
  std::vector<double> windows_;
};

}  // namespace

void read_gguf_layers(const std::vector<GgufBlock>& blocks, GgufKeys& keys, ModelArchitecture& model) {
  LayerReader reader(keys, model, blocks.size());
  double cached = 0;
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Layer& layer = model.layer_list.emplace_back(reader.layer(index, blocks[index]));
    cached += layer.kv_values + layer.state_values;
  }
  if (cached == 0) refuse_unknown_cache(keys, "no layer with a KV cache or a recurrent state of its own");
  // A model without attention counts as one head, which cannot be split.
  model.heads = std::max(reader.heads(), 1.0);
  model.kv_heads = std::max(reader.kv_heads(), 1.0);
}

}  // namespace planner
