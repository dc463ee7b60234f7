#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/workload/fabric.h"
#include "planner/workload/network.h"

namespace planner {

/// In a machine that the planner designs.
inline constexpr int kMaxCards = 8;

enum class Task { train, lora, qlora, prefill, generate };
inline std::vector<std::string> names_of(Task /*tag*/) { return {"train", "lora", "qlora", "prefill", "generate"}; }

enum class Precision { fp32, tf32, fp16, bf16, fp8, int8, int4, fp4, q8_0, q6_k, q5_k_m, q4_k_m, q4_0 };
inline std::vector<std::string> names_of(Precision /*tag*/) {
  return {"fp32", "tf32", "fp16", "bf16", "fp8", "int8", "int4", "fp4", "q8_0", "q6_k", "q5_k_m", "q4_k_m", "q4_0"};
}

enum class Stack { pytorch, transformers, torchtune, llama_cpp, vllm };
inline std::vector<std::string> names_of(Stack /*tag*/) {
  return {"pytorch", "transformers", "torchtune", "llama.cpp", "vllm"};
}

/// `sharded` is data parallelism that also splits the weights and their state, as FSDP and ZeRO-3 do.
enum class Parallel { data, layer, tensor, sharded };
inline std::vector<std::string> names_of(Parallel /*tag*/) { return {"data", "layer", "tensor", "sharded"}; }

enum class Optimizer { adamw, adamw_8bit, sgd };
inline std::vector<std::string> names_of(Optimizer /*tag*/) { return {"adamw", "adamw-8bit", "sgd"}; }

/// Bits for each weight, scales included.
struct WeightBits {
  double body = 16;
  double table = 16;
  double head = 16;
};

WeightBits bits_of(Precision precision);

inline constexpr int kMaxNodes = 1024;
inline constexpr int kMaxSequences = 1 << 20;
inline constexpr int kMaxContext = 1 << 24;

/// What the user runs.
struct Work {
  Network network;
  Task task = Task::train;
  Precision precision = Precision::fp16;
  Stack stack = Stack::pytorch;
  /// Nothing leaves the choice to the planner.
  std::optional<Parallel> parallel;
  /// On each copy of the model, for everything but a decoder's inference.
  int batch = 1;
  /// Sequences at once on the whole machine, for a decoder's inference.
  int users = 1;
  /// Tokens in a sequence. One for a convolutional network.
  int context = 1;
  /// The part of the context that is given and not generated.
  int prompt = 0;

  bool checkpointing = false;
  bool flash_attention = false;
  Optimizer optimizer = Optimizer::adamw;
  int lora_rank = 0;
  int accumulation = 1;
  /// Weights, gradients and optimizer state live in host RAM.
  bool offload = false;
  /// Like machines that train one model together. Every figure is for one of them.
  int nodes = 1;
  /// Between them. Nothing stands for the catalog's default.
  std::optional<Fabric> chosen_fabric;

  /// The next batch is loaded while the cards work on this one.
  bool prefetch = true;
  bool preprocessing = true;
  /// One item as it lies on disk, if the user gave that.
  std::optional<double> item_bytes;

  const Fabric& fabric() const { return chosen_fabric ? *chosen_fabric : fabrics().front(); }
  bool is_training() const { return task <= Task::qlora; }
  /// A decoder's inference, which keeps a KV cache.
  bool is_serving() const { return !is_training() && network.family == Family::decoder; }
  /// Bytes for each activation.
  double width() const { return precision <= Precision::tf32 ? 4 : 2; }
  WeightBits weight_bits() const;
  double trained_parameters() const;
  /// "tokens/s" or "items/s".
  const char* unit() const { return network.family == Family::decoder ? "tokens/s" : "items/s"; }
};

/// The usual settings for this network, task and number of users. Throws InputError if the task does not suit it.
Work usual_work(Network network, Task task, int users = 1);

/// ResNet-50 training in fp16.
Work default_work();

/// Switches to the stack, with its own defaults.
Work with_stack(Work work, Stack stack);

/// Why the settings do not go together, naming the flag to change. Empty if they do.
std::string conflict_in(const Work& work);

/// Why the work cannot be spread this way over so many cards. Empty if it can.
std::string conflict_in(const Work& work, Parallel parallel, int cards);

}  // namespace planner
