#include "planner/workload/work.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "reports/support/finding.h"

namespace planner {

using reports::name_of;

namespace {

void require_suitable_task(const Network& model, Task task) {
  if (task == Task::generate && !model.is_decoder()) {
    throw reports::InputError(fmt::format(
        "--task: generation is modelled for decoder-only language models, and {} is not one. Give prefill for its "
        "inference.",
        model.name));
  }
  if (model.is_convolutional() && (task == Task::lora || task == Task::qlora))
    throw reports::InputError(fmt::format("--task: {} is for transformers. Give train or prefill.", name_of(task)));
}

void set_image_defaults(Work& work) {
  const Network& model = work.network;
  work.batch = static_cast<int>(constants().resnet50_batch);
  if (model.is_convolutional()) {
    work.optimizer = Optimizer::sgd;
    return;
  }
  // A vision transformer has a token for each patch, and a class token.
  const int patches_per_side = model.image_size / model.patch_size;
  work.context = patches_per_side * patches_per_side + 1;
}

void set_text_defaults(Work& work) {
  work.precision = Precision::bf16;
  work.context = static_cast<int>(constants().decoder_context);
  if (work.network.family == Family::encoder) {
    work.context = static_cast<int>(constants().encoder_context);
    work.batch = static_cast<int>(constants().encoder_batch);
  }
  work.context = std::min(work.context, work.network.longest_context.value_or(work.context));
}

Stack default_stack(const Work& work) {
  if (!work.network.is_decoder()) return Stack::pytorch;
  if (work.is_training()) return Stack::transformers;
  if (work.users > 1) return Stack::vllm;
  return Stack::llama_cpp;
}

std::string stack_conflict(const Work& work) {
  if (work.network.is_convolutional() && (work.stack != Stack::pytorch || work.checkpointing))
    return "--stack: a convolutional network is modelled on pytorch alone, without --checkpointing. Leave them out.";
  const bool is_inference_engine = work.stack == Stack::llama_cpp || work.stack == Stack::vllm;
  const bool can_serve = is_inference_engine || work.stack == Stack::transformers;
  if (work.is_serving() && !can_serve)
    return fmt::format("--stack: {} is for training. Give llama.cpp, vllm or transformers.", name_of(work.stack));
  if (!work.is_serving() && is_inference_engine) {
    return fmt::format(
        "--stack: {} is for a language model's prefill and generation. Give transformers, torchtune or pytorch.",
        name_of(work.stack));
  }
  return "";
}

std::string precision_conflict(const Work& work) {
  if (work.task == Task::train && work.precision > Precision::fp8) {
    return fmt::format(
        "--precision: weights in {} cannot be trained. Give bf16, fp16, tf32, fp32 or fp8, or use --task qlora.",
        name_of(work.precision));
  }
  if (work.task == Task::qlora && work.precision >= Precision::fp8 && bits_of(work.precision).body > 5)
    return fmt::format("--precision: qlora keeps weights in 4 bits. For {}, give --task lora.",
                       name_of(work.precision));
  return "";
}

}  // namespace

WeightBits bits_of(Precision precision) {
  // llama.cpp's block formats keep the output head at 6 bits or more. Its _m formats mix block types: q4_k_m follows
  // from the file sizes of Llama 3 8B and 70B, and q5_k_m is an estimate from the same mix.
  constexpr double kQ6 = 6.5625;
  switch (precision) {
    case Precision::fp32:
    case Precision::tf32:
      return {32, 32, 32};
    case Precision::fp16:
    case Precision::bf16:
      break;
    case Precision::fp8:
    case Precision::int8:
      return {8};
    case Precision::int4:
      return {4.25};
    case Precision::fp4:
      return {4.5};
    case Precision::q8_0:
      return {8.5, 8.5, 8.5};
    case Precision::q6_k:
      return {kQ6, kQ6, kQ6};
    case Precision::q5_k_m:
      return {5.66, 5.5, kQ6};
    case Precision::q4_k_m:
      return {4.8, 4.5, kQ6};
    case Precision::q4_0:
      return {4.5, 4.5, kQ6};
  }
  return {};
}

WeightBits Work::weight_bits() const {
  // fp8 training uses fp8 only for its matmuls, and stores the weights in 16 bits.
  if (task == Task::train && precision == Precision::fp8) return {};
  const Precision stored = task == Task::qlora ? Precision::int4 : precision;
  WeightBits bits = bits_of(stored);
  // PEFT casts the unquantised part of a quantised model to fp32.
  if (is_training() && bits.body < 16 && stack == Stack::transformers) bits.embedding = bits.head = 32;
  return bits;
}

double Work::trained_parameters() const {
  if (task == Task::train) return network.parameters;
  if (trains_adapter()) return network.adapter_width * lora_rank;
  return 0;
}

Work with_stack(Work work, Stack stack) {
  work.stack = stack;
  work.flash_attention = stack != Stack::pytorch;
  work.checkpointing = work.is_training() && stack != Stack::pytorch;
  return work;
}

Work usual_work(Network network, Task task, int users) {
  require_suitable_task(network, task);
  Work work{.network = std::move(network),
            .task = task,
            .users = users,
            .lora_rank = static_cast<int>(constants().lora_rank)};
  if (work.network.is_convolutional() || work.network.image_size > 0) {
    set_image_defaults(work);
  } else {
    set_text_defaults(work);
  }
  const Stack stack = default_stack(work);
  return with_stack(std::move(work), stack);
}

Work default_work() { return usual_work(resnet("resnet50", {3, 4, 6, 3}, 224), Task::train); }

std::string conflict_in(const Work& work) {
  if (std::string conflict = stack_conflict(work); !conflict.empty()) return conflict;
  if (std::string conflict = precision_conflict(work); !conflict.empty()) return conflict;
  if (work.prompt >= work.context)
    return fmt::format("--prompt: {} tokens leave no room in a context of {}. Raise --context.", work.prompt,
                       work.context);
  return "";
}

std::string conflict_in(const Work& work, Parallel parallel, int cards) {
  const Network& model = work.network;
  if (parallel == Parallel::sharded && !work.is_training())
    return "--parallel: sharded is for training. Give data, layer or tensor.";
  if (cards == 1) return "";
  if (parallel == Parallel::tensor && model.is_convolutional())
    return "--parallel: tensor is for transformers. Give data.";
  if (parallel == Parallel::tensor && std::fmod(model.heads, cards) != 0) {
    return fmt::format(
        "--parallel: tensor needs a number of cards that divides the {:g} attention heads, and {} does "
        "not. Give layer, or other --gpus.",
        model.heads, cards);
  }
  if (parallel == Parallel::layer && model.layers < cards)
    return fmt::format("--parallel: {:g} layers cannot be spread over {} cards. Give data.", model.layers, cards);
  return "";
}

}  // namespace planner
