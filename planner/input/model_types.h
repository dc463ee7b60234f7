#pragma once

#include <string>
#include <vector>

namespace planner {

/// The architecture of a Hugging Face `model_type`, apart from the sizes that its config.json gives.
struct ModelType {
  enum class Shape { decoder, text_encoder, image_encoder, encoder_decoder };

  std::string name;
  Shape shape = Shape::decoder;
  /// The feed-forward block is gated, as in SwiGLU, so it has three matrices instead of two.
  bool gated = true;
  /// The default for `tie_word_embeddings`.
  bool tied = false;
  bool learned_positions = false;
  /// The feed-forward width defaults to four times the hidden size.
  bool default_4x_ffn = false;
  /// Transformers defaults these keys to numbers that are right for only one model size, so the file must give them.
  std::vector<const char*> required_keys;
  /// A mixture of experts.
  bool moe = false;
  /// Every nth layer uses full attention, and the others a sliding window. Zero if all layers are alike.
  int full_attention_every = 0;
  /// Transformers applies the file's `sliding_window`.
  bool sliding_window = false;
};

const std::vector<ModelType>& model_types();

}  // namespace planner
