#include "planner/workload/footprint.h"

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/workload/fitted.h"

namespace planner {
namespace {

/// The values saved for each attention score: the score, its softmax and a dropout mask (Korthikanti et al. 2022).
constexpr double kValuesPerScore = 2.5;

/// Bytes for each trained parameter.
struct StateBytes {
  double weight = 0;
  double gradient = 0;
  double optimizer = 0;
};

double moment_bytes(Optimizer optimizer, double value_bytes) {
  if (optimizer == Optimizer::adamw_8bit) return 2;
  if (optimizer == Optimizer::sgd) return value_bytes;
  return 2 * value_bytes;
}

StateBytes state_bytes(const Work& work) {
  // torchtune trains purely in the workload's precision. The other stacks keep their training state in fp32.
  const double value_bytes = work.stack == Stack::torchtune ? work.width() : 4;
  StateBytes state{.gradient = value_bytes, .optimizer = moment_bytes(work.optimizer, value_bytes)};
  if (work.trains_adapter()) {
    // `weight_bytes` counts only the base model.
    state.weight = value_bytes;
  } else if (value_bytes > work.width()) {
    // The master weights of mixed precision.
    state.optimizer += value_bytes;
  }
  return state;
}

double training_activations(const Work& work) {
  const Network& model = work.network;
  const double all_layers = kept_bytes(work);
  if (!work.checkpointing) return work.batch * all_layers;
  // Checkpointing keeps each layer's input, and one layer's activations with their gradients.
  const double layer_inputs = work.context * model.layers * model.hidden * work.width();
  return work.batch * (layer_inputs + 2 * all_layers / model.layers);
}

double training_logits(const Work& work) {
  const double bytes_each = work.stack == Stack::torchtune ? fitted().chunked_logit_bytes : fitted().logit_bytes;
  return static_cast<double>(work.batch) * work.context * work.network.vocabulary() * bytes_each;
}

/// How many cards share one copy of the weights.
double weight_shards(const Work& work, Parallel parallel, int cards) {
  if (parallel == Parallel::data) return 1;
  if (parallel == Parallel::sharded) return cards * work.nodes;
  return cards;
}

Footprint training_footprint(const Work& work, Parallel parallel, int cards) {
  const Network& model = work.network;
  const StateBytes state = state_bytes(work);
  const double trained = work.trained_parameters();
  const double shards = weight_shards(work, parallel, cards);
  Footprint bytes{.weights = (weight_bytes(work) + trained * state.weight) / shards,
                  .gradients = trained * state.gradient / shards,
                  .optimizer = trained * state.optimizer / shards};

  if (work.offload) {
    bytes.host_model = bytes.total() * cards;
    bytes.weights = bytes.gradients = bytes.optimizer = 0;
  }
  if (work.offload || (parallel == Parallel::sharded && shards > 1)) {
    // Every card gathers the current layer and the next one in full.
    bytes.weights += 2 * model.body_parameters() / model.layers * work.width();
    // One process loads the whole unquantised model before it is split.
    bytes.host_model = std::max(bytes.host_model, model.parameters * work.width());
  }
  bytes.activations = training_activations(work);
  if (!is_data_parallel(parallel)) bytes.activations /= cards;
  bytes.activations += training_logits(work);
  if (work.stack == Stack::transformers && model.is_decoder())
    bytes.runtime = fitted().workspace_bytes + fitted().allocator_slack * bytes.total();
  return bytes;
}

/// Inference without a KV cache.
Footprint forward_footprint(const Work& work, Parallel parallel, int cards) {
  // Three layers' worth of activations, because the first layers of a convolutional network are its largest.
  const double live_share = std::min(1.0, 3 / work.network.layers);
  return {.weights = weight_bytes(work) / weight_shards(work, parallel, cards),
          .activations = work.batch * live_share * kept_bytes(work)};
}

double serving_activations(const Work& work, double users) {
  const Network& model = work.network;
  const double chunk = std::min(prefill_chunk(work), users * work.context);
  const double scores = work.flash_attention ? 0 : chunk * work.context * model.heads * 4;
  // llama.cpp reserves logits for a whole chunk.
  const double logit_rows = work.stack == Stack::llama_cpp ? std::max(chunk, users) : users;
  const double logits = logit_rows * model.vocabulary() * 4;
  return chunk * model.kept_values * work.width() + std::max(scores, logits);
}

Footprint serving_footprint(const Work& work, Parallel parallel, int cards) {
  const Network& model = work.network;
  const double shards = weight_shards(work, parallel, cards);
  const double users = users_of_copy(work, parallel, cards);
  Footprint bytes{.activations = serving_activations(work, users)};
  // llama.cpp looks embeddings up on the host.
  if (work.stack == Stack::llama_cpp && !model.tied)
    bytes.host_model = model.table_parameters * work.weight_bits().embedding / 8;
  bytes.weights = (weight_bytes(work) - bytes.host_model) / shards;
  // A KV head cannot be split, so with more cards than KV heads some cards hold duplicates.
  const double kv_shards = parallel == Parallel::tensor ? std::min(shards, model.kv_heads) : shards;
  bytes.kv_cache = users * kv_cache_bytes(work, work.context) / kv_shards;
  if (work.stack == Stack::vllm) bytes.runtime = constants().vllm_graphs_mb * 1e6;
  return bytes;
}

Footprint task_footprint(const Work& work, Parallel parallel, int cards) {
  if (work.is_training()) return training_footprint(work, parallel, cards);
  if (work.is_serving()) return serving_footprint(work, parallel, cards);
  return forward_footprint(work, parallel, cards);
}

}  // namespace

double weight_bytes(const Work& work) {
  const Network& model = work.network;
  const WeightBits bits = work.weight_bits();
  const double body_bits = model.body_parameters() * bits.body;
  // Tied embeddings are stored once, at the output head's precision.
  if (model.tied) return (body_bits + model.table_parameters * bits.head) / 8;
  const double embedding_and_head_bits = model.table_parameters * bits.embedding + model.head_parameters * bits.head;
  return (body_bits + embedding_and_head_bits) / 8;
}

double kv_cache_bytes(const Work& work, double length) {
  return work.network.cached_tokens(length) * work.network.kv_values * work.width();
}

double kept_bytes(const Work& work) {
  const Network& model = work.network;
  if (model.is_convolutional()) return model.image_kept_values * work.width();
  const double scores = work.flash_attention ? 0 : kValuesPerScore * model.heads * work.context;
  return work.context * model.layers * (model.kept_values + scores) * work.width();
}

double users_of_copy(const Work& work, Parallel parallel, int cards) {
  if (parallel != Parallel::data) return work.users;
  return std::ceil(static_cast<double>(work.users) / cards);
}

double prefill_chunk(const Work& work) {
  return work.stack == Stack::llama_cpp ? constants().llama_chunk_tokens : constants().vllm_chunk_tokens;
}

Footprint footprint_of(const Work& work, Parallel parallel, int cards) {
  Footprint bytes = task_footprint(work, parallel, cards);
  bytes.runtime += constants().cuda_context_mb * 1e6;
  bytes.host = bytes.host_model + (constants().host_base_gb + constants().host_per_gpu_gb * cards) * 1e9;
  return bytes;
}

}  // namespace planner
