#include "planner/input/model_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/input/model_types.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::InputError;
using reports::Json;
using Shape = ModelType::Shape;
using Keys = std::initializer_list<const char*>;

// Each is several times what any published model has.
constexpr double kMaxLayers = 1024;
constexpr double kMaxHeads = 4096;
constexpr double kMaxWidth = 1 << 20;
constexpr double kMaxExperts = 1 << 16;
constexpr double kMaxTokens = 1 << 30;
constexpr double kMaxVocabulary = 1 << 23;
constexpr double kMaxParameters = 2e13;
constexpr size_t kMaxMethodLength = 40;

/// The keys of one model, with a record of those that were read.
class Config {
 public:
  Config(const Json& json, std::string origin) : json_(json), origin_(std::move(origin)) {}

  [[noreturn]] void fail(const std::string& problem) const {
    // The problem may only follow from a size that is missing.
    require_nothing_missing();
    throw InputError(origin_ + ": " + problem);
  }

  bool lacks_something() const { return !missing_.empty(); }

  void require_nothing_missing() const {
    if (missing_.empty()) return;
    const bool one = missing_.size() == 1;
    throw InputError(fmt::format("{}: {} {} missing. Add {} to the file, from the model's card.", origin_,
                                 reports::join(missing_), one ? "is" : "are", one ? "it" : "them"));
  }

  /// For a key whose null means something.
  void require_mention(const char* key) {
    if (json_.contains(key)) {
      used_[key] = json_.at(key);
    } else {
      missing(key);
    }
  }

  /// Null if it is absent or null.
  const Json* find(const char* key) {
    const auto value = json_.find(key);
    if (value == json_.end() || value->is_null()) return nullptr;
    used_[key] = *value;
    return &*value;
  }

  /// The first of the keys that is there. Families spell one size in several ways.
  std::optional<double> size_if_given(Keys keys, double most, double least = 1) {
    for (const char* key : keys) {
      const Json* value = find(key);
      if (value == nullptr) continue;
      const double size = value->is_number() ? value->get<double>() : -1;
      if (size < least || size > most || size != std::floor(size)) {
        fail(fmt::format("{} is {}, where a whole number from {:g} to {} is expected. Correct it in the file.", key,
                         reports::in_quotes(value->dump()), least, reports::format_number(most)));
      }
      return size;
    }
    return std::nullopt;
  }

  double size(Keys keys, double most) {
    const auto value = size_if_given(keys, most);
    if (!value) missing(*keys.begin());
    return value.value_or(1);
  }

  bool flag(const char* key, bool otherwise) {
    const Json* value = find(key);
    if (value != nullptr && !value->is_boolean())
      fail(fmt::format("{} is not true or false. Correct it in the file.", key));
    return value == nullptr ? otherwise : value->get<bool>();
  }

  std::string text(const char* key) {
    const Json* value = find(key);
    return value != nullptr && value->is_string() ? value->get<std::string>() : "";
  }

  /// Reading goes on, so that one message names them all.
  void missing(const char* key) {
    if (std::ranges::count(missing_, key) == 0) missing_.emplace_back(key);
  }

  const Json& used() const { return used_; }

 private:
  const Json& json_;
  std::string origin_;
  Json used_ = Json::object();
  std::vector<std::string> missing_;
};

const ModelType& type_of(Config& config) {
  const std::string name = config.text("model_type");
  if (name.empty())
    config.fail("model_type is missing. Give a Hugging Face config.json, not an adapter's or a tokenizer's.");
  const auto found = std::ranges::find(model_types(), name, &ModelType::name);
  if (found != model_types().end()) return *found;
  std::vector<std::string> known;
  for (const ModelType& type : model_types()) known.push_back(type.name);
  std::ranges::sort(known);
  config.fail(fmt::format("the architecture {} (model_type) is not modelled. These are: {}.", reports::in_quotes(name),
                          reports::join(known)));
}

/// Builds the network up, block by block.
class Assembly {
 public:
  explicit Assembly(Config& config) : config_(config), type_(type_of(config)) {}

  Network build() {
    for (const char* key : type_.needs) {
      if (config_.find(key) == nullptr) config_.missing(key);
    }
    net_.family = type_.shape == Shape::decoder ? Family::decoder : Family::encoder;
    net_.layers =
        config_.size({"num_hidden_layers", "n_layer", "n_layers", "num_layers", "encoder_layers"}, kMaxLayers);
    net_.hidden = config_.size({"hidden_size", "n_embd", "n_embed", "d_model", "dim"}, kMaxWidth);
    net_.heads =
        config_.size({"num_attention_heads", "n_head", "n_heads", "num_heads", "encoder_attention_heads"}, kMaxHeads);
    double attention_blocks = net_.layers;
    if (type_.shape == Shape::encoder_decoder) {
      const double decoding =
          config_.size_if_given({"num_decoder_layers", "decoder_layers"}, kMaxLayers).value_or(net_.layers);
      net_.layers += decoding;
      attention_blocks += 2 * decoding;
    }
    config_.find("kv_lora_rank") != nullptr ? add_latent_attention() : add_attention(attention_blocks);
    add_feed_forward();
    // Two normalisations a layer, each with its input and its output kept.
    net_.parameters += net_.layers * 2 * net_.hidden;
    net_.kept_values += 4 * net_.hidden;
    type_.shape == Shape::image_encoder ? add_patches() : add_vocabulary();
    if (type_.shape == Shape::decoder) add_window();
    config_.require_nothing_missing();
    if (net_.parameters > kMaxParameters) {
      config_.fail(
          fmt::format("num_hidden_layers, hidden_size and the other sizes come to {:.3g} parameters, past the "
                      "limit of 20 trillion. Correct them in the file.",
                      net_.parameters));
    }
    return net_;
  }

 private:
  void add_matrices(double count, double inputs, double outputs) {
    net_.parameters += count * inputs * outputs;
    net_.adapter_width += count * (inputs + outputs);
  }

  double kv_heads() {
    const bool falcon = type_.name == "falcon";
    if (falcon && config_.flag("new_decoder_architecture", false)) return config_.size({"num_kv_heads"}, kMaxHeads);
    if ((falcon || type_.name == "gpt_bigcode") && config_.flag("multi_query", true)) return 1;
    return config_.size_if_given({"num_key_value_heads"}, kMaxHeads).value_or(net_.heads);
  }

  void add_attention(double blocks) {
    net_.kv_heads = kv_heads();
    if (!config_.lacks_something() && std::fmod(net_.heads, net_.kv_heads) != 0)
      config_.fail("num_key_value_heads does not divide num_attention_heads. Correct one of them in the file.");
    const double head = config_.size_if_given({"head_dim", "d_kv"}, kMaxHeads).value_or(net_.hidden / net_.heads);
    if (!config_.lacks_something() && head != std::floor(head))
      config_.fail("num_attention_heads does not divide hidden_size, and there is no head_dim. Correct the file.");
    const double queries = net_.heads * head;
    net_.kv_values = 2 * net_.kv_heads * head;
    add_matrices(2 * blocks, net_.hidden, queries);
    add_matrices(2 * blocks, net_.hidden, net_.kv_values / 2);
    net_.attention_width = queries * blocks / net_.layers;
    net_.kept_values += (2 * queries + net_.kv_values) * blocks / net_.layers;
  }

  /// DeepSeek's attention caches one compressed vector for all heads.
  void add_latent_attention() {
    const double latent = config_.size({"kv_lora_rank"}, kMaxWidth);
    const double plain = config_.size({"qk_nope_head_dim"}, kMaxHeads);
    const double rotary = config_.size({"qk_rope_head_dim"}, kMaxHeads);
    const double value = config_.size({"v_head_dim"}, kMaxHeads);
    config_.require_mention("q_lora_rank");
    const auto query_rank = config_.size_if_given({"q_lora_rank"}, kMaxWidth);
    if (query_rank) add_matrices(net_.layers, net_.hidden, *query_rank);
    add_matrices(net_.layers, query_rank.value_or(net_.hidden), net_.heads * (plain + rotary));
    add_matrices(net_.layers, net_.hidden, latent + rotary);
    add_matrices(net_.layers, latent, net_.heads * (plain + value));
    add_matrices(net_.layers, net_.heads * value, net_.hidden);
    net_.kv_heads = 1;
    net_.kv_values = latent + rotary;
    net_.attention_width = net_.heads * (plain + rotary + value) / 2;
    net_.kept_values += 4 * net_.attention_width;
  }

  double dense_width() {
    if (type_.name == "dinov2") {
      const double width = net_.hidden * config_.size({"mlp_ratio"}, 64);
      return is_gated() ? std::ceil(std::floor(width * 2 / 3) / 8) * 8 : width;
    }
    const auto width = config_.size_if_given({"intermediate_size_mlp", "intermediate_size", "n_inner", "ffn_dim",
                                              "ffn_hidden_size", "hidden_dim", "d_ff", "encoder_ffn_dim"},
                                             kMaxWidth);
    if (!width && !type_.fourfold) config_.missing("intermediate_size");
    // The first Qwen gives the gate and its input together.
    return width.value_or(4 * net_.hidden) / (type_.name == "qwen" ? 2 : 1);
  }

  bool is_gated() {
    if (type_.name == "dinov2") return config_.flag("use_swiglu_ffn", false);
    return type_.gated || config_.text("feed_forward_proj").starts_with("gated");
  }

  void add_dense_blocks(double layers, double width) {
    if (layers == 0 || width == 0) return;
    const double matrices = is_gated() ? 3 : 2;
    add_matrices(layers * matrices, net_.hidden, width);
    net_.kept_values += matrices * width * layers / net_.layers;
  }

  void add_feed_forward() {
    const auto experts = config_.size_if_given({"num_local_experts", "num_experts", "n_routed_experts"}, kMaxExperts);
    if (!experts && type_.routed) config_.missing("num_experts (or num_local_experts, or n_routed_experts)");
    if (!experts) return add_dense_blocks(net_.layers, dense_width());
    const double active = config_.size({"num_experts_per_tok", "experts_per_token"}, *experts);
    const double width = config_.size({"moe_intermediate_size", "intermediate_size"}, kMaxWidth);
    const double every =
        config_.size_if_given({"interleave_moe_layer_step", "decoder_sparse_step"}, kMaxLayers).value_or(1);
    double dense = config_.size_if_given({"first_k_dense_replace"}, kMaxLayers, 0).value_or(0);
    if (const Json* listed = config_.find("mlp_only_layers")) dense += static_cast<double>(listed->size());
    const double routed = std::floor(std::max(net_.layers - dense, 0.0) / every);
    if (routed < net_.layers) add_dense_blocks(net_.layers - routed, dense_width());
    const double shared =
        config_.size_if_given({"n_shared_experts"}, kMaxExperts, 0).value_or(type_.name == "llama4_text" ? 1 : 0);
    add_dense_blocks(routed,
                     config_.size_if_given({"shared_expert_intermediate_size"}, kMaxWidth, 0).value_or(shared * width));
    net_.expert_parameters = routed * *experts * 3 * net_.hidden * width;
    net_.active_share = active / *experts;
    net_.parameters += net_.expert_parameters + routed * *experts * net_.hidden;
    net_.kept_values += active * (3 * width + net_.hidden) * routed / net_.layers;
  }

  /// YaRN lengthens the context without a change to max_position_embeddings.
  void stretch_context(double positions) {
    const Json* given = config_.find("rope_scaling");
    if (given == nullptr) given = config_.find("rope_parameters");
    if (given == nullptr || !given->is_object()) return;
    Config scaling(*given, "rope_scaling");
    const Json* factor = scaling.find("factor");
    if ((scaling.text("type") != "yarn" && scaling.text("rope_type") != "yarn") || factor == nullptr ||
        !factor->is_number())
      return;
    const double original = scaling.size_if_given({"original_max_position_embeddings"}, kMaxTokens).value_or(positions);
    net_.longest_context = static_cast<int>(std::clamp(original * factor->get<double>(), positions, kMaxTokens));
  }

  void add_vocabulary() {
    const double table = config_.size({"vocab_size"}, kMaxVocabulary) * net_.hidden;
    const auto positions = config_.size_if_given({"max_position_embeddings", "n_positions"}, kMaxTokens);
    if (type_.learned_positions && !positions) config_.missing("max_position_embeddings");
    if (positions && type_.name != "t5") net_.longest_context = static_cast<int>(*positions);
    if (positions) stretch_context(*positions);
    const double position_tables = !type_.learned_positions ? 0 : type_.shape == Shape::encoder_decoder ? 2 : 1;
    net_.table_parameters = table + position_tables * positions.value_or(0) * net_.hidden;
    net_.parameters += net_.table_parameters;
    if (type_.shape == Shape::text_encoder) return;
    net_.head_parameters = table;
    net_.tied = config_.flag("tie_word_embeddings", type_.tied);
    if (!net_.tied) net_.parameters += table;
  }

  void add_patches() {
    const double image = config_.size({"image_size"}, 8192);
    const double patch = config_.size({"patch_size"}, image);
    net_.image_size = static_cast<int>(image);
    net_.patch_size = static_cast<int>(patch);
    net_.table_parameters = (std::pow(std::floor(image / patch), 2) + 1) * net_.hidden;
    net_.parameters += net_.table_parameters + 3 * patch * patch * net_.hidden;
  }

  void add_window() {
    if (!type_.windowed) return;
    // Qwen's files give a window that they do not use.
    const bool qwen = type_.name.starts_with("qwen") || type_.name == "smollm3";
    if (!config_.flag("use_sliding_window", !qwen)) return;
    const auto window = config_.size_if_given({"sliding_window", "attention_chunk_size"}, kMaxTokens);
    if (!window) return;
    net_.window = *window;
    const double every = config_.size_if_given({"sliding_window_pattern"}, kMaxLayers).value_or(type_.full_every);
    double full = every > 0 ? std::floor(net_.layers / every) : 0;
    if (qwen) full = config_.size_if_given({"max_window_layers"}, kMaxLayers, 0).value_or(0);
    if (const Json* kinds = config_.find("layer_types"); kinds != nullptr && kinds->is_array())
      full = static_cast<double>(std::count(kinds->begin(), kinds->end(), "full_attention"));
    net_.window_layers = std::max(net_.layers - full, 0.0);
  }

  Config& config_;
  const ModelType& type_;
  Network net_;
};

}  // namespace

Network read_model_config(const Json& json, const std::string& origin) {
  if (!json.is_object()) throw InputError(origin + ": is not a JSON object. Give a Hugging Face config.json.");
  // A model that also sees images keeps its language model under text_config.
  const auto text = json.find("text_config");
  const bool nested = text != json.end() && text->is_object();
  Config config(nested ? *text : json, nested ? origin + ", in text_config" : origin);
  Network network = Assembly(config).build();
  Json used = config.used();
  if (const auto quantised = json.find("quantization_config"); quantised != json.end() && quantised->is_object()) {
    const std::string method = Config(*quantised, origin).text("quant_method").substr(0, kMaxMethodLength);
    used["quantization_config"] = {{"quant_method", method}};
    network.quantised_by = method.empty() ? "an unnamed method" : reports::printable(method);
  }
  network.config = reports::compact_json(used);
  network.source = nested ? "Its config.json, without the vision part" : "Its config.json";
  return network;
}

}  // namespace planner
