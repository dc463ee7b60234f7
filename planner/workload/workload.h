#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/workload/architecture.h"
#include "planner/workload/fabric.h"
#include "planner/workload/precision.h"

namespace planner {

/// The most GPUs in a machine that the planner designs.
inline constexpr int kMaxCards = 8;

enum class Task { train, lora, qlora, prefill, generate, image, video };
inline std::vector<std::string> names_of(Task /*tag*/) {
  return {"train", "lora", "qlora", "prefill", "generate", "image", "video"};
}

enum class SoftwareStack { pytorch, transformers, torchtune, llama_cpp, vllm, diffusers };
inline std::vector<std::string> names_of(SoftwareStack /*tag*/) {
  return {"pytorch", "transformers", "torchtune", "llama.cpp", "vllm", "diffusers"};
}

/// `data` is DDP or independent replicas, `layer` is pipeline parallel, and `sharded` is FSDP or ZeRO-3.
enum class Parallelism { data, layer, tensor, sharded };
inline std::vector<std::string> names_of(Parallelism /*tag*/) { return {"data", "layer", "tensor", "sharded"}; }

/// Whether each card runs the whole model on its own batch.
inline bool is_data_parallel(Parallelism parallel) {
  return parallel == Parallelism::data || parallel == Parallelism::sharded;
}

enum class Optimizer { adamw, adamw_8bit, sgd };
inline std::vector<std::string> names_of(Optimizer /*tag*/) { return {"adamw", "adamw-8bit", "sgd"}; }

inline constexpr int kMaxNodes = 1024;
inline constexpr int kMaxSequences = 1 << 20;
inline constexpr int kMaxContext = 1 << 24;

/// How fast the user needs the work to be.
struct Targets {
  std::optional<double> first_token_s;
  /// The tokens/s that each user sees.
  std::optional<double> user_speed;
  /// The size of a training job, and the time that it may take.
  std::optional<double> job_tokens;
  std::optional<double> deadline_s;

  bool limit_latency() const { return first_token_s || user_speed; }
  /// The size of a job is no constraint without a deadline.
  bool any() const { return limit_latency() || deadline_s; }
};

/// What the user runs: a model, a task, and their settings.
struct Workload {
  ModelArchitecture architecture;
  Task task = Task::train;
  Precision precision = Precision::fp16;
  KvPrecision kv_precision = KvPrecision::f16;
  SoftwareStack stack = SoftwareStack::pytorch;
  /// If empty, the planner chooses.
  std::optional<Parallelism> parallel;
  /// The batch size on each replica of the model. Serving uses `users` instead.
  int batch = 1;
  /// Concurrent sequences on the whole machine, when serving.
  int users = 1;
  /// Tokens in a sequence. One for a convolutional network.
  int context = 1;
  /// The tokens of the context that are prompt. The rest are generated.
  int prompt = 0;
  /// The tokens of the context that are in the KV cache already, before the prompt.
  int depth = 0;
  /// The tokens of a prompt that llama.cpp processes at once, if the user gave that.
  std::optional<int> micro_batch;
  /// The user chose these, so a machine that needs another engine does not change them.
  bool stack_given = false;
  bool precision_given = false;

  bool checkpointing = false;
  bool flash_attention = false;
  Optimizer optimizer = Optimizer::adamw;
  int lora_rank = 0;
  int accumulation = 1;
  /// In training, weights, gradients and optimizer state live in host RAM. In inference, what VRAM cannot hold does.
  bool offload = false;
  /// These fix the split between the cards and host RAM, as llama.cpp's flags do.
  std::optional<int> gpu_layers;
  std::optional<int> cpu_moe_layers;
  /// Identical machines that train one model together. Every figure is for one of them.
  int nodes = 1;
  /// The network between them. If empty, the catalog's default.
  std::optional<NetworkFabric> chosen_fabric;

  /// The next batch is loaded while the cards work on this one.
  bool prefetch = true;
  bool preprocessing = true;
  /// The size of one item on disk, if the user gave that.
  std::optional<double> item_bytes;

  /// For images and video.
  Picture picture;
  Targets targets;

  const NetworkFabric& fabric() const { return chosen_fabric ? *chosen_fabric : fabrics().front(); }
  bool is_training() const { return task <= Task::qlora; }
  bool trains_adapter() const { return task == Task::lora || task == Task::qlora; }
  /// Inference of a decoder-only language model, which has a KV cache.
  bool is_serving() const { return !is_training() && architecture.is_decoder(); }
  bool is_diffusion() const { return architecture.family == ModelFamily::diffusion; }
  bool reads_data_set() const { return !is_serving() && !is_diffusion(); }
  bool has_context() const { return architecture.image_size == 0 && !is_diffusion(); }
  bool may_use_host_ram() const { return offload || gpu_layers || cpu_moe_layers; }
  /// The tokens in a sequence's KV cache halfway through its response.
  double mean_depth() const { return (depth + prompt + context) / 2.0; }
  /// Whether activations are fp32. In every other precision they have 16 bits.
  bool is_32_bit() const { return has_32_bits(precision); }
  /// Bytes for each activation.
  double bytes_per_value() const { return is_32_bit() ? 4 : 2; }
  WeightBits weight_bits() const;
  double trained_parameters() const;
  /// "tokens/s" or "items/s".
  const char* unit() const { return architecture.is_decoder() ? "tokens/s" : "items/s"; }
};

/// What a model is most often used for.
Task default_task(const ModelArchitecture& model);
/// Typical settings for this model, task and number of users. Throws InputError if the model cannot do the task.
Workload typical_workload(ModelArchitecture architecture, Task task, int users = 1);

/// ResNet-50 training in fp16.
Workload default_workload();

/// Switches to the stack, with its own defaults.
Workload with_stack(Workload workload, SoftwareStack stack);

/// An error message that names the flag to change, if the settings conflict. Otherwise empty.
std::string find_conflict(const Workload& workload);

/// An error message if the workload cannot be split this way over this many cards. Otherwise empty.
std::string find_conflict(const Workload& workload, Parallelism parallel, int cards);

}  // namespace planner
