#include "planner/cli/work_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/cli/flag_values.h"
#include "planner/cli/given_files.h"
#include "planner/cli/target_flags.h"
#include "planner/input/gguf_model.h"
#include "planner/input/model_config.h"
#include "planner/input/models.h"
#include "planner/workload/engine.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// The suffixes are binary, as in model cards: 8k is 8,192.
int parse_tokens(const std::string& text, const std::string& flag, int min) {
  std::string digits = lower(trim(text));
  double factor = 1;
  if (digits.ends_with('k')) factor = 1024;
  if (digits.ends_with('m')) factor = 1024 * 1024;
  if (factor > 1) digits.pop_back();
  const double tokens = read_number(digits).value_or(-1) * factor;
  if (tokens >= min && tokens <= kMaxContext && tokens == std::floor(tokens)) return static_cast<int>(tokens);
  throw InputError(fmt::format("{}: cannot use {}. Give a number of tokens from {} to 16m, such as 2048 or 8k.", flag,
                               in_quotes(text), min));
}

/// Ignores case and punctuation, so it accepts "llamacpp" for "llama.cpp", and "Q4-K-M" for "q4_k_m".
template <class Enum>
std::optional<Enum> choice_flag(const Arguments& arguments, const std::string& flag) {
  auto text = arguments.get(flag);
  if (!text) return std::nullopt;
  const std::vector<std::string> names = names_of(Enum{});
  const auto found = std::ranges::find(names, without_punctuation(*text), without_punctuation);
  if (found != names.end()) text = *found;
  return static_cast<Enum>(parse_choice(*text, flag, names));
}

void read_on_off(const Arguments& arguments, const std::string& flag, bool& setting) {
  if (const auto text = arguments.get(flag)) setting = parse_choice(*text, flag, {"off", "on"}) == 1;
}

std::vector<std::string> fabric_names() {
  std::vector<std::string> names(fabrics().size());
  std::ranges::transform(fabrics(), names.begin(), &NetworkFabric::name);
  return names;
}

ModelArchitecture find_model(const Arguments& arguments) {
  const auto name = arguments.get("--model");
  if (const auto config = arguments.get(kSavedConfig)) {
    const std::string origin = "The plan's model";
    const Json json = parse_json(*config, origin);
    ModelArchitecture model = is_saved_gguf(json) ? read_saved_gguf(json, origin) : read_model_config(json, origin);
    model.name = name.value_or("config.json");
    return model;
  }
  if (name) return given_model(*name);
  const auto task = choice_flag<Task>(arguments, "--task");
  if (task == Task::image) return require_model("sdxl");
  if (task == Task::video) return require_model("wan2.1-1.3b");
  return default_workload().architecture;
}

ModelArchitecture read_model(const Arguments& arguments) {
  ModelArchitecture model = find_model(arguments);
  const auto text = arguments.get("--image-size");
  if (!text) return model;
  if (model.diffusion) throw InputError(fmt::format("--image-size: for {}, give --resolution.", model.name));
  if (model.image_size == 0)
    throw InputError(fmt::format("--image-size: {} is a text model. Give --context.", model.name));
  const int size = parse_count(*text, "--image-size", std::max(32, model.patch_size), 8192);
  if (model.family == ModelFamily::convolutional) return resnet(model.name, model.stages, size);
  model.image_size = size;
  return model;
}

/// Refuses a flag that would be ignored, so that nobody trusts a figure that the flag had no effect on.
void reject_ignored_flags(const Arguments& arguments, const Workload& workload) {
  const auto only_for = [&](const char* purpose, bool applies, std::initializer_list<const char*> flags) {
    for (const char* flag : flags) {
      if (!applies && arguments.has(flag)) {
        throw InputError(fmt::format(
            "{} is only for {}, but the workload is --task {} with {}. Leave it out, or change the workload.", flag,
            purpose, name_of(workload.task), workload.architecture.name));
      }
    }
  };
  only_for("training", workload.is_training(),
           {"--checkpointing", "--optimizer", "--accumulate", "--nodes", "--network", "--scaling"});
  only_for("lora and qlora", workload.task == Task::lora || workload.task == Task::qlora, {"--lora-rank"});
  only_for("a language model's prefill and generation", workload.is_serving(),
           {"--users", "--kv-precision", "--depth", "--gpu-layers", "--cpu-moe", "--micro-batch", "--ttft"});
  only_for("training, images, video and a language model's inference",
           workload.is_training() || !workload.reads_data_set(), {"--offload"});
  only_for("a mixture of experts", workload.architecture.is_mixture_of_experts(), {"--cpu-moe"});
  only_for("generation", workload.task == Task::generate, {"--prompt", "--tokens-per-second"});
  only_for("text models", workload.has_context(), {"--context"});
  only_for("images and video", workload.is_diffusion(), {"--resolution", "--steps"});
  only_for("video", workload.task == Task::video, {"--frames"});
  only_for("text and vision transformers", !workload.architecture.is_convolutional() && !workload.is_diffusion(),
           {"--flash-attention"});
  only_for("workloads that read a data set", workload.reads_data_set(), {"--input", "--item-bytes"});
  only_for("training on text (train, lora or qlora)", workload.is_training() && workload.has_context(),
           {"--tokens", "--deadline"});
}

/// The model, the task, and the batch size or number of users. All else has its default.
Workload read_base_work(const Arguments& arguments, ModelArchitecture model) {
  const bool is_language_model = model.family == ModelFamily::decoder;
  const Task task = choice_flag<Task>(arguments, "--task").value_or(default_task(model));
  const auto batch = count_flag(arguments, "--batch", 1, kMaxSequences);
  const auto users = count_flag(arguments, "--users", 1, kMaxSequences);
  const bool serving = is_language_model && task >= Task::prefill;
  if (!serving) {
    Workload workload = typical_workload(std::move(model), task);
    workload.batch = batch.value_or(workload.batch);
    return workload;
  }
  // In serving, the batch size is the number of users.
  if (batch > 1 && users && batch != users)
    throw InputError("--batch and --users both set the number of concurrent sequences. Give only --users.");
  return typical_workload(std::move(model), task, users.value_or(batch.value_or(1)));
}

void read_model_options(const Arguments& arguments, Workload& workload) {
  if (const auto stack = choice_flag<SoftwareStack>(arguments, "--stack")) workload = with_stack(workload, *stack);
  if (const auto text = arguments.get("--precision")) workload.precision = parse_precision(*text, "--precision");
  workload.parallel = choice_flag<Parallelism>(arguments, "--parallel");
  workload.context = read_context(arguments).value_or(workload.context);
  if (const auto text = arguments.get("--prompt")) workload.prompt = parse_tokens(*text, "--prompt", 0);
  read_on_off(arguments, "--flash-attention", workload.flash_attention);
}

/// As llama.cpp takes it: a number, or all of them.
std::optional<int> layer_count_flag(const Arguments& arguments, const std::string& flag) {
  constexpr int kAllLayers = 99999;
  const std::string text = lower(trim(arguments.get(flag).value_or("")));
  if (text == "all" || text == "-1") return kAllLayers;
  return count_flag(arguments, flag, 0, kAllLayers);
}

void read_serving_options(const Arguments& arguments, Workload& workload) {
  workload.kv_precision = read_kv_precision(arguments);
  if (const auto text = arguments.get("--depth")) workload.depth = parse_tokens(*text, "--depth", 0);
  if (const auto text = arguments.get("--micro-batch")) workload.micro_batch = parse_tokens(*text, "--micro-batch", 32);
  workload.gpu_layers = layer_count_flag(arguments, "--gpu-layers");
  workload.cpu_moe_layers = layer_count_flag(arguments, "--cpu-moe");
  workload.stack_given = arguments.has("--stack");
  workload.precision_given = arguments.has("--precision");
  if (!arguments.has("--context") && workload.depth > 0) {
    const int response = static_cast<int>(constants().response_tokens);
    workload.context = std::min(workload.depth + workload.prompt + response, kMaxContext);
  }
}

void read_training_options(const Arguments& arguments, Workload& workload) {
  read_on_off(arguments, "--checkpointing", workload.checkpointing);
  workload.optimizer = choice_flag<Optimizer>(arguments, "--optimizer").value_or(workload.optimizer);
  workload.lora_rank = count_flag(arguments, "--lora-rank", 1, 1024).value_or(workload.lora_rank);
  workload.accumulation = count_flag(arguments, "--accumulate", 1, 65536).value_or(workload.accumulation);
  workload.offload = arguments.has("--offload");
  workload.nodes = count_flag(arguments, "--nodes", 1, kMaxNodes).value_or(workload.nodes);
  if (const auto name = arguments.get("--network"))
    workload.chosen_fabric = fabrics().at(parse_choice(*name, "--network", fabric_names()));
}

void read_data_loading(const Arguments& arguments, Workload& workload) {
  if (const auto text = arguments.get("--input"))
    workload.prefetch = parse_choice(*text, "--input", {"blocking", "prefetched"}) == 1;
  workload.preprocessing = !arguments.has("--preprocessed");
  if (const auto text = arguments.get("--item-bytes"))
    workload.item_bytes = static_cast<double>(parse_bytes(*text, "--item-bytes"));
}

/// "1024x768", "1024" for a square, or "720p".
std::pair<int, int> parse_resolution(const std::string& text) {
  constexpr int kMinPixels = 64;
  constexpr int kMaxPixels = 8192;
  const std::map<std::string, std::pair<int, int>> named{
      {"480p", {832, 480}}, {"720p", {1280, 720}}, {"1080p", {1920, 1080}}};
  const std::string size = replace_all(replace_all(lower(trim(text)), "×", "x"), "*", "x");
  if (named.contains(size)) return named.at(size);
  const std::vector<std::string> sides = split(size, 'x');
  const auto is_side = [](const std::string& side) {
    const double pixels = read_number(trim(side)).value_or(0);
    return pixels >= kMinPixels && pixels <= kMaxPixels && pixels == std::floor(pixels);
  };
  if (sides.empty() || sides.size() > 2 || !std::ranges::all_of(sides, is_side)) {
    throw InputError(
        fmt::format("--resolution: cannot use {}. Give a width and a height from {} to {}, as in 1024x1024.",
                    in_quotes(text), kMinPixels, kMaxPixels));
  }
  return {parse_count(sides.front(), "--resolution", kMinPixels, kMaxPixels),
          parse_count(sides.back(), "--resolution", kMinPixels, kMaxPixels)};
}

void read_picture(const Arguments& arguments, Picture& picture) {
  if (const auto text = arguments.get("--resolution"))
    std::tie(picture.width, picture.height) = parse_resolution(*text);
  picture.steps = count_flag(arguments, "--steps", 1, 1000).value_or(picture.steps);
  picture.frames = count_flag(arguments, "--frames", 1, 10000).value_or(picture.frames);
}

}  // namespace

std::vector<Flag> work_flags() {
  std::vector<Flag> flags = in_group(
      "Workload",
      {{"--model", "NAME",
        "A model from `catalog list --kind model`, a Hugging Face config.json or a GGUF file (default: resnet50)"},
       with_choices(
           {"--task", "TASK", "train, lora, qlora, prefill, generate, image or video (default: what the model is for)"},
           names_of(Task{})),
       with_choices({"--precision", "P",
                     join(names_of(Precision{})) + " (default: as the model ships, else bf16; fp16 for images)"},
                    names_of(Precision{})),
       {"--batch", "PER_GPU", "Batch size per copy of the model"},
       {"--context", "TOKENS", "Context length, such as 8k (default: 2048; 384 for BERT)"},
       {"--users", "N", "Concurrent sequences to serve (default: 1)"},
       {"--prompt", "TOKENS", "Prompt length; it is part of the context, and its prefill time counts (default: 0)"},
       {"--depth", "TOKENS", "Tokens of the context that are in the KV cache already, before the prompt (default: 0)"},
       with_choices({"--kv-precision", "P", "KV cache type: f16, fp8, q8_0 or q4_0 (default: f16)"},
                    names_of(KvPrecision{})),
       with_choices(
           {"--parallel", "HOW", "data (DDP), layer, tensor or sharded (FSDP) (default: the fastest that fits)"},
           names_of(Parallelism{})),
       with_choices({"--stack", "NAME", "Software: transformers, torchtune, pytorch, llama.cpp, vllm or diffusers"},
                    names_of(SoftwareStack{})),
       {"--checkpointing", "on|off", "Gradient checkpointing: recompute activations in the backward pass"},
       {"--flash-attention", "on|off", "FlashAttention: do not store the attention scores in VRAM"},
       {"--optimizer", "NAME", "adamw, adamw-8bit or sgd"},
       {"--lora-rank", "N", "Rank of the LoRA adapters (default: 16)"},
       {"--accumulate", "N", "Gradient accumulation: batches per optimizer step and all-reduce (default: 1)"},
       {"--offload", "", "Use host RAM for what VRAM cannot hold, or in training for the weights and the optimizer"},
       {"--gpu-layers", "N", "Layers on the GPUs, as llama.cpp's -ngl; the rest are in host RAM"},
       {"--cpu-moe", "N|all", "Layers whose experts are in host RAM, as llama.cpp's --n-cpu-moe"},
       {"--micro-batch", "TOKENS", "Prompt tokens that llama.cpp processes at once (default: 512)"},
       {"--nodes", "N", "Machines that train together, each with --gpus GPUs; also prices other ways to split them"},
       with_choices({"--network", "NAME",
                     "Between machines: " + join(fabric_names()) + " (default: as in --from, else the first)"},
                    fabric_names()),
       {"--scaling", "", "Show how throughput scales from 1 to 1,024 GPUs"},
       {"--resolution", "WxH", "Size of a generated image or frame, such as 1024x1024 or 720p (default: the model's)"},
       {"--steps", "N", "Denoising steps for an image or a clip (default: the model's)"},
       {"--frames", "N", "Frames in a clip (default: the model's)"},
       {"--image-size", "PIXELS", "Width and height of an image to train on or classify (default: 224)"},
       {"--input", "HOW", "Data loading: prefetched or blocking (default: prefetched)"},
       {"--item-bytes", "SIZE", "Size of one sample on disk (default: 110 kB for a JPEG)"},
       {"--preprocessed", "", "Data is preprocessed before training, so fewer CPU cores are needed"}});
  append(flags, target_flags());
  return flags;
}

bool specifies_workload(const Arguments& arguments) {
  return std::ranges::any_of(work_flags(), [&](const Flag& flag) {
    constexpr std::array kEnvironmentFlags{"--preprocessed", "--nodes", "--network", "--scaling"};
    return std::ranges::count(kEnvironmentFlags, flag.name) == 0 && arguments.has(flag.name);
  });
}

bool asks_for_scaling(const Arguments& arguments, const Workload& workload) {
  return arguments.has("--scaling") || arguments.has("--nodes") || workload.chosen_fabric.has_value();
}

Workload read_work(const Arguments& arguments) {
  Workload workload = read_base_work(arguments, read_model(arguments));
  reject_ignored_flags(arguments, workload);
  read_model_options(arguments, workload);
  read_training_options(arguments, workload);
  read_data_loading(arguments, workload);
  read_picture(arguments, workload.picture);
  workload.targets = read_targets(arguments);
  if (workload.is_serving()) {
    read_serving_options(arguments, workload);
    workload = with_default_engine(std::move(workload));
  }
  if (const std::string conflict = find_conflict(workload); !conflict.empty()) throw InputError(conflict);
  check_parallelism(workload, 1);
  return workload;
}

std::optional<int> read_context(const Arguments& arguments) {
  const auto text = arguments.get("--context");
  if (!text) return std::nullopt;
  return parse_tokens(*text, "--context", 1);
}

KvPrecision read_kv_precision(const Arguments& arguments) {
  const std::string text = lower(arguments.get("--kv-precision").value_or(""));
  if (text == "fp16" || text == "bf16") return KvPrecision::f16;
  return choice_flag<KvPrecision>(arguments, "--kv-precision").value_or(KvPrecision::f16);
}

void check_parallelism(const Workload& workload, int gpus) {
  const std::string conflict = find_conflict(workload, workload.parallel.value_or(Parallelism::data), gpus);
  if (!conflict.empty()) throw InputError(conflict);
}

}  // namespace planner
