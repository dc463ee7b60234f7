#include "planner/workload/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "reports/support/finding.h"

namespace planner {

using reports::name_of;

namespace {

void require_suitable_task(const ModelArchitecture& model, Task task) {
  if (model.diffusion && task != default_task(model)) {
    throw reports::InputError(fmt::format("--task: for {}, only {} is modelled. Leave out --task.", model.name,
                                          name_of(default_task(model))));
  }
  if (!model.diffusion && (task == Task::image || task == Task::video)) {
    throw reports::InputError(fmt::format("--task: {} makes no {}. Give a model that does, such as --model {}.",
                                          model.name, name_of(task), task == Task::image ? "sdxl" : "wan2.1-1.3b"));
  }
  if (task == Task::generate && !model.is_decoder()) {
    throw reports::InputError(fmt::format(
        "--task: generation is modelled for decoder-only language models, and {} is not one. Give prefill for its "
        "inference.",
        model.name));
  }
  if (model.file_weights && task <= Task::qlora) {
    throw reports::InputError(
        fmt::format("--task: {} is a GGUF file, which is for inference. For {}, give the model's name or config.json.",
                    model.name, name_of(task)));
  }
  if (model.is_convolutional() && (task == Task::lora || task == Task::qlora))
    throw reports::InputError(fmt::format("--task: {} is for transformers. Give train or prefill.", name_of(task)));
}

void set_image_defaults(Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  workload.batch = static_cast<int>(constants().resnet50_batch);
  if (model.is_convolutional()) {
    workload.optimizer = Optimizer::sgd;
    return;
  }
  // A vision transformer has a token for each patch, and a class token.
  const int patches_per_side = model.image_size / model.patch_size;
  workload.context = patches_per_side * patches_per_side + 1;
}

void set_text_defaults(Workload& workload) {
  workload.precision = Precision::bf16;
  workload.context = static_cast<int>(constants().decoder_context);
  if (workload.architecture.family == ModelFamily::encoder) {
    workload.context = static_cast<int>(constants().encoder_context);
    workload.batch = static_cast<int>(constants().encoder_batch);
  }
  workload.context = std::min(workload.context, workload.architecture.max_context_length.value_or(workload.context));
}

SoftwareStack default_stack(const Workload& workload) {
  if (workload.is_diffusion()) return SoftwareStack::diffusers;
  if (!workload.architecture.is_decoder()) return SoftwareStack::pytorch;
  if (workload.is_training()) return SoftwareStack::transformers;
  if (workload.users > 1 && !workload.architecture.file_weights) return SoftwareStack::vllm;
  return SoftwareStack::llama_cpp;
}

std::string stack_conflict(const Workload& workload) {
  if (workload.is_diffusion() != (workload.stack == SoftwareStack::diffusers))
    return "--stack: images and video are modelled on diffusers, and nothing else is. Leave out --stack.";
  if (workload.architecture.is_convolutional() && (workload.stack != SoftwareStack::pytorch || workload.checkpointing))
    return "--stack: a convolutional network is modelled on pytorch alone, without --checkpointing. Leave them out.";
  const bool is_inference_engine = workload.stack == SoftwareStack::llama_cpp || workload.stack == SoftwareStack::vllm;
  const bool can_serve = is_inference_engine || workload.stack == SoftwareStack::transformers;
  if (workload.is_serving() && !can_serve)
    return fmt::format("--stack: {} is for training. Give llama.cpp, vllm or transformers.", name_of(workload.stack));
  if (!workload.is_serving() && is_inference_engine) {
    return fmt::format(
        "--stack: {} is for a language model's prefill and generation. Give transformers, torchtune or pytorch.",
        name_of(workload.stack));
  }
  return "";
}

std::string engine_conflict(const Workload& workload) {
  if (!workload.is_serving()) return "";
  const bool is_llama_cpp = workload.stack == SoftwareStack::llama_cpp;
  if (!is_llama_cpp && (workload.may_use_host_ram() || workload.micro_batch)) {
    return fmt::format(
        "--stack: --offload, --gpu-layers, --cpu-moe and --micro-batch are modelled for llama.cpp, not for {}. Leave "
        "out --stack.",
        name_of(workload.stack));
  }
  if (workload.may_use_host_ram() && workload.parallel.value_or(Parallelism::layer) != Parallelism::layer)
    return "--parallel: a model that is partly in host RAM is split by layer. Leave out --parallel.";
  if (!is_llama_cpp && workload.kv_precision == KvPrecision::q4_0)
    return "--kv-precision: only llama.cpp has a 4-bit KV cache. Give fp8, or --stack llama.cpp.";
  if (is_llama_cpp && workload.kv_precision != KvPrecision::f16 && !workload.flash_attention)
    return "--kv-precision: llama.cpp quantises the KV cache only with FlashAttention. Leave out --flash-attention.";
  return "";
}

/// vLLM gives each card an equal share of the attention heads, and an equal share or a whole copy of the KV heads.
bool divides_heads(const Workload& workload, int cards) {
  const ModelArchitecture& model = workload.architecture;
  if (std::fmod(model.heads, cards) != 0) return false;
  return !workload.is_serving() || std::fmod(model.kv_heads, cards) == 0 || std::fmod(cards, model.kv_heads) == 0;
}

std::string tensor_parallel_conflict(const Workload& workload, int cards) {
  const ModelArchitecture& model = workload.architecture;
  if (model.is_convolutional()) return "--parallel: tensor is for transformers. Give data.";
  if (divides_heads(workload, cards)) return "";
  int fewer = cards - 1;
  while (!divides_heads(workload, fewer)) --fewer;
  std::string heads = fmt::format("divides the {:g} attention heads", model.heads);
  if (std::fmod(model.heads, cards) == 0)
    heads = fmt::format("divides the {:g} KV heads or is a multiple of them", model.kv_heads);
  return fmt::format("--parallel: tensor needs a number of cards that {}, and {} does not. Give layer, or --gpus {}.",
                     heads, cards, fewer);
}

std::string precision_conflict(const Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  if (model.file_weights && workload.precision != model.shipped_precision) {
    return fmt::format(
        "--precision: a GGUF file has one precision, and that of {} is {}. Leave it out, or give the model's name or "
        "config.json.",
        model.name, name_of(*model.shipped_precision));
  }
  if (workload.task == Task::train && !can_be_trained(workload.precision)) {
    return fmt::format(
        "--precision: weights in {} cannot be trained. Give bf16, fp16, tf32, fp32 or fp8, or use --task qlora.",
        name_of(workload.precision));
  }
  if (workload.task == Task::qlora && is_quantised(workload.precision) && bits_of(workload.precision).body > 5)
    return fmt::format("--precision: qlora keeps weights in 4 bits. For {}, give --task lora.",
                       name_of(workload.precision));
  return "";
}

}  // namespace

WeightBits Workload::weight_bits() const {
  // fp8 training uses fp8 only for its matmuls, and stores the weights in 16 bits.
  if (task == Task::train && precision == Precision::fp8) return {};
  const Precision stored = task == Task::qlora ? Precision::int4 : precision;
  WeightBits bits = bits_of(stored);
  // PEFT casts the unquantised part of a quantised model to fp32.
  if (is_training() && bits.body < 16 && stack == SoftwareStack::transformers) bits.embedding = bits.head = 32;
  return bits;
}

double Workload::trained_parameters() const {
  if (task == Task::train) return architecture.parameters;
  if (trains_adapter()) return architecture.adapter_width * lora_rank;
  return 0;
}

Workload with_stack(Workload workload, SoftwareStack stack) {
  workload.stack = stack;
  workload.flash_attention = stack != SoftwareStack::pytorch;
  workload.checkpointing = workload.is_training() && stack != SoftwareStack::pytorch;
  return workload;
}

Task default_task(const ModelArchitecture& model) {
  if (model.diffusion) return model.diffusion->makes_video() ? Task::video : Task::image;
  return model.is_decoder() ? Task::generate : Task::train;
}

Workload typical_workload(ModelArchitecture architecture, Task task, int users) {
  require_suitable_task(architecture, task);
  Workload workload{.architecture = std::move(architecture),
                    .task = task,
                    .users = users,
                    .lora_rank = static_cast<int>(constants().lora_rank)};
  if (workload.is_diffusion()) {
    workload.picture = workload.architecture.diffusion->usual;
  } else if (workload.architecture.is_convolutional() || workload.architecture.image_size > 0) {
    set_image_defaults(workload);
  } else {
    set_text_defaults(workload);
  }
  if (!workload.is_training()) workload.precision = default_precision(workload.architecture);
  const SoftwareStack stack = default_stack(workload);
  return with_stack(std::move(workload), stack);
}

Workload default_workload() { return typical_workload(resnet("resnet50", {3, 4, 6, 3}, 224), Task::train); }

std::string find_conflict(const Workload& workload) {
  if (std::string conflict = stack_conflict(workload); !conflict.empty()) return conflict;
  if (std::string conflict = precision_conflict(workload); !conflict.empty()) return conflict;
  if (std::string conflict = engine_conflict(workload); !conflict.empty()) return conflict;
  if (workload.depth + workload.prompt >= workload.context) {
    return fmt::format("{}: {} tokens leave no room in a context of {}. Raise --context.",
                       workload.depth > 0 ? "--depth" : "--prompt", workload.depth + workload.prompt, workload.context);
  }
  return "";
}

std::string find_conflict(const Workload& workload, Parallelism parallel, int cards) {
  const ModelArchitecture& model = workload.architecture;
  if (workload.is_diffusion() && parallel != Parallelism::data)
    return "--parallel: for images and video, each card runs its own copy of the model. Leave out --parallel.";
  if (parallel == Parallelism::sharded && !workload.is_training())
    return "--parallel: sharded is for training. Give data, layer or tensor.";
  if (cards <= 1) return "";
  if (parallel == Parallelism::tensor) return tensor_parallel_conflict(workload, cards);
  if (parallel == Parallelism::layer && model.layers < cards)
    return fmt::format("--parallel: {:g} layers cannot be spread over {} cards. Give data.", model.layers, cards);
  return "";
}

}  // namespace planner
