#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "planner/workload/diffusion_model.h"
#include "planner/workload/layer.h"
#include "planner/workload/precision.h"
#include "planner/workload/tensors.h"

namespace planner {

/// An encoder-decoder counts as an encoder with an output head, over a source and a target of equal length.
enum class ModelFamily { convolutional, encoder, decoder, diffusion };

/// Bits for each weight in the parts of a layer, scales included.
struct BodyBits {
  double attention = 16;
  double recurrence = 16;
  /// Dense blocks and shared experts.
  double feed_forward = 16;
  double experts = 16;
};

/// A model's architecture, reduced to the sizes that determine its memory use and its speed.
struct ModelArchitecture {
  std::string name;
  ModelFamily family = ModelFamily::decoder;
  std::string source;
  /// The part of a config.json that was read, as JSON, so that a plan can carry it. Empty for a catalog model.
  std::string config;
  /// The method, if its config.json says that the weights are quantised in a way that is not modelled.
  std::string quantised_by;
  /// The precision that the model's own files have, if that is known.
  std::optional<Precision> shipped_precision;
  /// What those files hold: some quantise only a part of each layer.
  std::optional<BodyBits> shipped_bits;
  /// Its name on Hugging Face, or the path of its files: what an engine is given to load it.
  std::string location;
  /// A repository on Hugging Face that has it as GGUF files, if one is known.
  std::optional<std::string> gguf_repository;
  /// An old generation or a near duplicate, which a short list leaves out.
  bool superseded = false;
  /// The exact sizes of the weights, for a model that was read from a GGUF file.
  std::optional<WeightSizes> file_weights;

  /// The layers of a transformer, in order.
  std::vector<Layer> layer_list;
  /// Their tensors, for a model that was read from a config.json.
  std::shared_ptr<const ModelTensors> tensors;

  double layers = 0;
  double parameters = 0;
  /// The embedding tables, which are looked up and not multiplied.
  double embedding_parameters = 0;
  /// The output head, which projects to the vocabulary. If tied, it shares its weights with the embedding table.
  double head_parameters = 0;
  bool tied = false;
  /// All routed experts together, and the share of them that one token uses.
  double expert_parameters = 0;
  double active_share = 1;
  /// The sum of inputs and outputs over the dense matrices. A LoRA adapter has this many weights for each unit of rank.
  double adapter_width = 0;

  double hidden = 0;
  double heads = 0;
  double kv_heads = 0;
  /// The activations that one token saves for the backward pass, in the average layer.
  double activation_values = 0;
  /// llama.cpp applies a sliding window only in families that alternate it with full attention.
  bool llama_cpp_ignores_window = false;
  std::optional<int> max_context_length;

  /// Zero for text.
  int image_size = 0;
  int patch_size = 0;
  /// For one image through a convolutional network.
  double image_flop = 0;
  double image_activation_values = 0;
  /// The bottleneck blocks in each stage of a ResNet.
  std::vector<int> stages;

  /// Set for a model that makes images or video.
  std::shared_ptr<const DiffusionModel> diffusion;

  bool is_convolutional() const { return family == ModelFamily::convolutional; }
  bool is_decoder() const { return family == ModelFamily::decoder; }
  bool is_mixture_of_experts() const { return expert_parameters > 0; }

  /// Everything but the embeddings and the output head.
  double body_parameters() const;
  /// The parameters that one token uses, including the embeddings, as model cards count them.
  double active_parameters() const { return parameters - expert_parameters * (1 - active_share); }
  double vocabulary() const { return head_parameters > 0 ? head_parameters / hidden : 0; }
  /// The expected number of body weights that a batch of tokens reads. In a mixture of experts it grows with the batch.
  double parameters_read(double tokens) const;
  /// The FLOPs of attention in one forward pass over a sequence.
  double attention_flop(double length) const;
};

/// The precision that inference defaults to: the one that the model ships in, else bf16, or fp16 for images.
Precision default_precision(const ModelArchitecture& model);

/// ResNet v1.5 with bottleneck blocks and 1,000 classes.
ModelArchitecture resnet(std::string name, const std::vector<int>& stages, int image_size);

}  // namespace planner
