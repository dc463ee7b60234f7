#include "planner/workload/work.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "reports/support/finding.h"

namespace planner {

using reports::name_of;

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
  // Training in fp8 multiplies in fp8, and stores as mixed precision does.
  if (task == Task::train && precision == Precision::fp8) return {};
  WeightBits bits = bits_of(task == Task::qlora ? Precision::int4 : precision);
  // PEFT casts the unquantised part of a quantised model to fp32.
  if (is_training() && bits.body < 16 && stack == Stack::transformers) bits.table = bits.head = 32;
  return bits;
}

double Work::trained_parameters() const {
  return task == Task::train ? network.parameters : is_training() ? network.adapter_width * lora_rank : 0;
}

Work with_stack(Work work, Stack stack) {
  work.stack = stack;
  work.flash_attention = stack != Stack::pytorch;
  work.checkpointing = work.is_training() && stack != Stack::pytorch;
  return work;
}

Work usual_work(Network network, Task task, int users) {
  const Constants& known = constants();
  const Family family = network.family;
  if (task == Task::generate && family != Family::decoder) {
    throw reports::InputError(fmt::format(
        "--task: generation is modelled for decoder-only language models, and {} is not one. Give prefill for its "
        "inference.",
        network.name));
  }
  if (family == Family::convolutional && (task == Task::lora || task == Task::qlora))
    throw reports::InputError(fmt::format("--task: {} is for transformers. Give train or prefill.", name_of(task)));
  Work work{
      .network = std::move(network), .task = task, .users = users, .lora_rank = static_cast<int>(known.lora_rank)};
  const Network& net = work.network;
  if (family == Family::convolutional) {
    work.batch = static_cast<int>(known.resnet50_batch);
    work.optimizer = Optimizer::sgd;
  } else if (net.image_size > 0) {
    work.batch = static_cast<int>(known.resnet50_batch);
    work.context = (net.image_size / net.patch_size) * (net.image_size / net.patch_size) + 1;
  } else {
    const auto usual = static_cast<int>(family == Family::encoder ? known.encoder_context : known.decoder_context);
    work.context = std::min(usual, net.longest_context.value_or(usual));
    work.batch = family == Family::encoder ? static_cast<int>(known.encoder_batch) : 1;
    work.precision = Precision::bf16;
  }
  const Stack stack = family != Family::decoder ? Stack::pytorch
                      : work.is_training()      ? Stack::transformers
                      : users > 1               ? Stack::vllm
                                                : Stack::llama_cpp;
  return with_stack(std::move(work), stack);
}

Work default_work() { return usual_work(resnet("resnet50", {3, 4, 6, 3}, 224), Task::train); }

std::string conflict_in(const Work& work) {
  const bool server = work.stack == Stack::llama_cpp || work.stack == Stack::vllm;
  if (work.network.family == Family::convolutional && (work.stack != Stack::pytorch || work.checkpointing))
    return "--stack: a convolutional network is modelled on pytorch alone, without --checkpointing. Leave them out.";
  if (work.is_serving() && !server && work.stack != Stack::transformers)
    return fmt::format("--stack: {} is for training. Give llama.cpp, vllm or transformers.", name_of(work.stack));
  if (!work.is_serving() && server) {
    return fmt::format(
        "--stack: {} is for a language model's prefill and generation. Give transformers, torchtune or "
        "pytorch.",
        name_of(work.stack));
  }
  if (work.task == Task::train && work.precision > Precision::fp8) {
    return fmt::format(
        "--precision: weights in {} cannot be trained. Give bf16, fp16, tf32, fp32 or fp8, or use "
        "--task qlora.",
        name_of(work.precision));
  }
  if (work.task == Task::qlora && work.precision >= Precision::fp8 && bits_of(work.precision).body > 5)
    return fmt::format("--precision: qlora keeps weights in 4 bits. For {}, give --task lora.",
                       name_of(work.precision));
  if (work.prompt >= work.context)
    return fmt::format("--prompt: {} tokens leave no room in a context of {}. Raise --context.", work.prompt,
                       work.context);
  return "";
}

std::string conflict_in(const Work& work, Parallel parallel, int cards) {
  const Network& net = work.network;
  if (parallel == Parallel::sharded && !work.is_training())
    return "--parallel: sharded is for training. Give data, layer or tensor.";
  if (cards == 1) return "";
  if (parallel == Parallel::tensor && net.family == Family::convolutional)
    return "--parallel: tensor is for transformers. Give data.";
  if (parallel == Parallel::tensor && std::fmod(net.heads, cards) != 0) {
    return fmt::format(
        "--parallel: tensor needs a number of cards that divides the {:g} attention heads, and {} does "
        "not. Give layer, or other --gpus.",
        net.heads, cards);
  }
  if (parallel == Parallel::layer && net.layers < cards)
    return fmt::format("--parallel: {:g} layers cannot be spread over {} cards. Give data.", net.layers, cards);
  return "";
}

}  // namespace planner
