#include "planner/workload/footprint.h"

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/workload/diffusion.h"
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

StateBytes state_bytes(const Workload& workload) {
  // torchtune trains purely in the workload's precision. The other stacks keep their training state in fp32.
  const double value_bytes = workload.stack == SoftwareStack::torchtune ? workload.bytes_per_value() : 4;
  StateBytes state{.gradient = value_bytes, .optimizer = moment_bytes(workload.optimizer, value_bytes)};
  if (workload.trains_adapter()) {
    // `weight_bytes` counts only the base model.
    state.weight = value_bytes;
  } else if (value_bytes > workload.bytes_per_value()) {
    // The master weights of mixed precision.
    state.optimizer += value_bytes;
  }
  return state;
}

double training_activations(const Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  const double all_layers = saved_activation_bytes(workload);
  if (!workload.checkpointing) return workload.batch * all_layers;
  // Checkpointing keeps each layer's input, and one layer's activations with their gradients.
  const double layer_inputs = workload.context * model.layers * model.hidden * workload.bytes_per_value();
  return workload.batch * (layer_inputs + 2 * all_layers / model.layers);
}

double training_logits(const Workload& workload) {
  const double bytes_each =
      workload.stack == SoftwareStack::torchtune ? fitted().chunked_logit_bytes : fitted().logit_bytes;
  return static_cast<double>(workload.batch) * workload.context * workload.architecture.vocabulary() * bytes_each;
}

/// How many cards share one copy of the weights.
double weight_shards(const Workload& workload, Parallelism parallel, int cards) {
  if (parallel == Parallelism::data) return 1;
  if (parallel == Parallelism::sharded) return cards * workload.nodes;
  return cards;
}

MemoryFootprint training_footprint(const Workload& workload, Parallelism parallel, int cards) {
  const ModelArchitecture& model = workload.architecture;
  const StateBytes state = state_bytes(workload);
  const double trained = workload.trained_parameters();
  const double shards = weight_shards(workload, parallel, cards);
  MemoryFootprint bytes{.weights = (weight_bytes(workload) + trained * state.weight) / shards,
                        .gradients = trained * state.gradient / shards,
                        .optimizer = trained * state.optimizer / shards};

  if (workload.offload) {
    bytes.host_model = bytes.total() * cards;
    bytes.weights = bytes.gradients = bytes.optimizer = 0;
  }
  if (workload.offload || (parallel == Parallelism::sharded && shards > 1)) {
    // Every card gathers the current layer and the next one in full.
    bytes.weights += 2 * model.body_parameters() / model.layers * workload.bytes_per_value();
    // One process loads the whole unquantised model before it is split.
    bytes.host_model = std::max(bytes.host_model, model.parameters * workload.bytes_per_value());
  }
  bytes.activations = training_activations(workload);
  if (!is_data_parallel(parallel)) bytes.activations /= cards;
  bytes.activations += training_logits(workload);
  if (workload.stack == SoftwareStack::transformers && model.is_decoder())
    bytes.runtime = fitted().workspace_bytes + fitted().allocator_slack * bytes.total();
  return bytes;
}

/// Inference without a KV cache.
MemoryFootprint forward_footprint(const Workload& workload, Parallelism parallel, int cards) {
  // Three layers' worth of activations, because the first layers of a convolutional network are its largest.
  const double live_share = std::min(1.0, 3 / workload.architecture.layers);
  return {.weights = weight_bytes(workload) / weight_shards(workload, parallel, cards),
          .activations = workload.batch * live_share * saved_activation_bytes(workload)};
}

double serving_activations(const Workload& workload, double users) {
  const ModelArchitecture& model = workload.architecture;
  const double chunk = std::min(prefill_chunk(workload), users * workload.context);
  const double scores = workload.flash_attention ? 0 : chunk * workload.context * model.heads * 4;
  // llama.cpp reserves logits for a whole chunk.
  const double logit_rows = workload.stack == SoftwareStack::llama_cpp ? std::max(chunk, users) : users;
  const double logits = logit_rows * model.vocabulary() * 4;
  return chunk * model.activation_values * workload.bytes_per_value() + std::max(scores, logits);
}

MemoryFootprint serving_footprint(const Workload& workload, Parallelism parallel, int cards) {
  const double shards = weight_shards(workload, parallel, cards);
  const double users = users_per_replica(workload, parallel, cards);
  MemoryFootprint bytes{.weights = weight_bytes(workload) / shards,
                        .activations = serving_activations(workload, users)};
  // A KV head cannot be split, so with more cards than KV heads some cards hold duplicates.
  const double kv_shards = parallel == Parallelism::tensor ? std::min(shards, workload.architecture.kv_heads) : shards;
  bytes.kv_cache = users * kv_cache_bytes(workload, workload.context) / kv_shards;
  if (workload.stack == SoftwareStack::vllm) bytes.runtime = constants().vllm_graphs_mb * 1e6;
  return bytes;
}

MemoryFootprint task_footprint(const Workload& workload, Parallelism parallel, int cards) {
  if (workload.is_diffusion()) {
    MemoryFootprint bytes = diffusion_footprint(workload);
    bytes.host_model *= cards;
    return bytes;
  }
  if (workload.is_training()) return training_footprint(workload, parallel, cards);
  if (workload.is_serving()) return serving_footprint(workload, parallel, cards);
  return forward_footprint(workload, parallel, cards);
}

}  // namespace

double saved_activation_bytes(const Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  if (model.is_convolutional()) return model.image_activation_values * workload.bytes_per_value();
  const double scores = workload.flash_attention ? 0 : kValuesPerScore * model.heads * workload.context;
  return workload.context * model.layers * (model.activation_values + scores) * workload.bytes_per_value();
}

double users_per_replica(const Workload& workload, Parallelism parallel, int cards) {
  if (parallel != Parallelism::data || cards == 0) return workload.users;
  return std::ceil(static_cast<double>(workload.users) / cards);
}

double prefill_chunk(const Workload& workload) {
  if (workload.micro_batch) return *workload.micro_batch;
  return workload.stack == SoftwareStack::llama_cpp ? constants().llama_chunk_tokens : constants().vllm_chunk_tokens;
}

MemoryFootprint footprint_of(const Workload& workload, Parallelism parallel, int cards) {
  MemoryFootprint bytes = task_footprint(workload, parallel, cards);
  bytes.runtime += constants().cuda_context_mb * 1e6;
  bytes.host = bytes.host_model + host_overhead_bytes(cards);
  return bytes;
}

MemoryFootprint serving_buffers(const Workload& workload, double users) {
  return {.activations = serving_activations(workload, users), .runtime = constants().cuda_context_mb * 1e6};
}

double host_overhead_bytes(int processes) {
  return (constants().host_base_gb + constants().host_per_gpu_gb * processes) * 1e9;
}

}  // namespace planner
