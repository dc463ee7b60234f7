#include "planner/cli/work_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/input/model_config.h"
#include "planner/input/models.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// As models count them: 8k is 8,192.
int parse_tokens(const std::string& text, const std::string& flag, int least) {
  std::string digits = lower(trim(text));
  const double factor = digits.ends_with('k') ? 1024 : digits.ends_with('m') ? 1024 * 1024 : 1;
  if (factor > 1) digits.pop_back();
  const double tokens = read_number(digits).value_or(-1) * factor;
  if (tokens >= least && tokens <= kMaxContext && tokens == std::floor(tokens)) return static_cast<int>(tokens);
  throw InputError(fmt::format("{}: cannot use {}. Give a number of tokens from {} to 16m, such as 2048 or 8k.", flag,
                               in_quotes(text), least));
}

/// Takes "llamacpp" for "llama.cpp", and "Q4-K-M" for "q4_k_m".
template <class Enum>
std::optional<Enum> choice(const Arguments& arguments, const std::string& flag) {
  const auto text = arguments.get(flag);
  if (!text) return std::nullopt;
  const auto bare = [](const std::string& name) {
    std::string letters = lower(name);
    std::erase_if(letters, [](char c) { return c == '.' || c == '-' || c == '_' || c == ' '; });
    return letters;
  };
  const std::vector<std::string> names = names_of(Enum{});
  const auto found = std::ranges::find(names, bare(*text), bare);
  return static_cast<Enum>(parse_choice(found == names.end() ? *text : *found, flag, names));
}

void read_switch(const Arguments& arguments, const std::string& flag, bool& setting) {
  if (const auto text = arguments.get(flag)) setting = parse_choice(*text, flag, {"off", "on"}) == 1;
}

Network read_network(const Arguments& arguments) {
  const auto name = arguments.get("--model");
  const auto saved = arguments.get(kSavedConfig);
  Network network = saved  ? read_model_config(parse_json(*saved, "The plan's model"), "The plan's model")
                    : name ? require_network(*name)
                           : default_work().network;
  if (saved) network.name = name.value_or("config.json");
  const auto text = arguments.get("--image-size");
  if (!text) return network;
  if (network.image_size == 0)
    throw InputError(fmt::format("--image-size: {} takes text. Give --context.", network.name));
  const int size = parse_count(*text, "--image-size", std::max(32, network.patch_size), 8192);
  if (network.family == Family::convolutional) return resnet(network.name, network.stages, size);
  network.image_size = size;
  return network;
}

/// A flag that would be ignored is refused, so that no one trusts a figure that it did not shape.
std::vector<std::string> fabric_names() {
  std::vector<std::string> names(fabrics().size());
  std::ranges::transform(fabrics(), names.begin(), &Fabric::name);
  return names;
}

void refuse_idle_flags(const Arguments& arguments, const Work& work) {
  const auto refuse = [&](bool idle, std::initializer_list<const char*> flags, const char* use) {
    for (const char* flag : flags) {
      if (idle && arguments.has(flag)) {
        throw InputError(
            fmt::format("{} is for {}, and the work is --task {} with {}. Leave it out, or change the work.", flag, use,
                        name_of(work.task), work.network.name));
      }
    }
  };
  refuse(!work.is_training(),
         {"--checkpointing", "--optimizer", "--accumulate", "--offload", "--nodes", "--network", "--scaling"},
         "training");
  refuse(work.task != Task::lora && work.task != Task::qlora, {"--lora-rank"}, "lora and qlora");
  refuse(!work.is_serving(), {"--users"}, "a language model's prefill and generation");
  refuse(work.task != Task::generate, {"--prompt"}, "generation");
  refuse(work.network.image_size > 0, {"--context"}, "text");
  refuse(work.network.family == Family::convolutional, {"--flash-attention"}, "transformers");
  refuse(work.is_serving(), {"--input", "--item-bytes"}, "work that reads a data set");
}

void read_details(const Arguments& arguments, Work& work) {
  if (const auto text = arguments.get("--context")) work.context = parse_tokens(*text, "--context", 1);
  if (const auto text = arguments.get("--prompt")) work.prompt = parse_tokens(*text, "--prompt", 0);
  read_switch(arguments, "--checkpointing", work.checkpointing);
  read_switch(arguments, "--flash-attention", work.flash_attention);
  work.optimizer = choice<Optimizer>(arguments, "--optimizer").value_or(work.optimizer);
  if (const auto text = arguments.get("--lora-rank")) work.lora_rank = parse_count(*text, "--lora-rank", 1, 1024);
  if (const auto text = arguments.get("--accumulate")) work.accumulation = parse_count(*text, "--accumulate", 1, 65536);
  work.offload = arguments.has("--offload");
  if (const auto text = arguments.get("--input"))
    work.prefetch = parse_choice(*text, "--input", {"blocking", "prefetched"}) == 1;
  work.preprocessing = !arguments.has("--preprocessed");
  if (const auto text = arguments.get("--item-bytes"))
    work.item_bytes = static_cast<double>(parse_bytes(*text, "--item-bytes"));
}

std::string describe_stack(const Work& work) {
  constexpr std::array kTitles{"plain PyTorch", "Transformers", "torchtune, compiled, with a chunked loss", "llama.cpp",
                               "vLLM"};
  std::string text = kTitles.at(static_cast<size_t>(work.stack));
  if (work.stack == Stack::transformers && work.is_training()) text += " and PEFT";
  text = "Software: " + text + " (--stack)";
  if (work.network.family != Family::convolutional)
    text += fmt::format(", {} FlashAttention (--flash-attention)", work.flash_attention ? "with" : "without");
  if (!work.is_training()) return text;
  if (work.network.family != Family::convolutional)
    text += fmt::format(", {} checkpointing (--checkpointing)", work.checkpointing ? "with" : "without");
  text += fmt::format("; {} (--optimizer), updating every {} (--accumulate)", name_of(work.optimizer),
                      work.accumulation == 1 ? "batch" : fmt::format("{} batches", work.accumulation));
  if (work.task != Task::train)
    text += fmt::format("; adapters of rank {} on every dense matrix (--lora-rank)", work.lora_rank);
  return text + (work.offload ? "; weights and their state in host RAM (--offload)" : "");
}

}  // namespace

std::vector<Flag> work_flags() {
  return in_group(
      "Workload",
      {{"--model", "NAME", "A model of `catalog list --kind model`, or a Hugging Face config.json (default: resnet50)"},
       with_choices({"--task", "TASK",
                     "train, lora, qlora, prefill or generate (default: generate for a language model, else train)"},
                    names_of(Task{})),
       with_choices({"--precision", "P", join(names_of(Precision{})) + " (default: bf16; fp16 for images)"},
                    names_of(Precision{})),
       {"--batch", "PER_GPU", "Items in a batch on each copy of the model"},
       {"--context", "TOKENS", "The length of a sequence, such as 8k (default: 2048; 384 for BERT)"},
       {"--users", "N", "Sequences that are served at once (default: 1)"},
       {"--prompt", "TOKENS", "The part of the context that is given, whose prefill then counts (default: 0)"},
       with_choices({"--parallel", "HOW", "data, layer, tensor or sharded (default: the fastest that fits)"},
                    names_of(Parallel{})),
       with_choices({"--stack", "NAME", "transformers, torchtune, pytorch, llama.cpp or vllm"}, names_of(Stack{})),
       {"--checkpointing", "on|off", "Compute activations again in the backward pass"},
       {"--flash-attention", "on|off", "Keep the attention scores out of memory"},
       {"--optimizer", "NAME", "adamw, adamw-8bit or sgd"},
       {"--lora-rank", "N", "The rank of the adapters (default: 16)"},
       {"--accumulate", "N", "Batches to each update and gradient exchange (default: 1)"},
       {"--offload", "", "Keep weights, gradients and optimizer state in host RAM"},
       {"--nodes", "N",
        "Machines that train together, each with --gpus cards; also prices other ways to split those cards"},
       with_choices(
           {"--network", "NAME", "Between them: " + join(fabric_names()) + " (default: the report's, or the first)"},
           fabric_names()),
       {"--scaling", "", "Show how the speed grows from 1 to 1,024 cards"},
       {"--image-size", "PIXELS", "The side of an image (default: 224)"},
       {"--input", "HOW", "prefetched or blocking (default: prefetched)"},
       {"--item-bytes", "SIZE", "One item on disk (default: 110 kB for a JPEG)"},
       {"--preprocessed", "", "Data is prepared before training, which spares the CPU"}});
}

bool names_work(const Arguments& arguments) {
  return std::ranges::any_of(work_flags(), [&](const Flag& flag) {
    constexpr std::array kAroundWork{"--preprocessed", "--nodes", "--network", "--scaling"};
    return std::ranges::count(kAroundWork, flag.name) == 0 && arguments.has(flag.name);
  });
}

Work read_work(const Arguments& arguments) {
  Network network = read_network(arguments);
  const Task task =
      choice<Task>(arguments, "--task").value_or(network.family == Family::decoder ? Task::generate : Task::train);
  const bool serving = task >= Task::prefill && network.family == Family::decoder;
  const auto count = [&](const char* flag) {
    const auto text = arguments.get(flag);
    return text ? std::optional(parse_count(*text, flag, 1, kMaxSequences)) : std::nullopt;
  };
  const auto batch = count("--batch");
  const auto users = count("--users");
  // A server's batch is its users.
  if (serving && batch > 1 && users && batch != users)
    throw InputError("--batch and --users both count the sequences that are served at once. Give --users alone.");
  Work work = usual_work(std::move(network), task, serving ? users.value_or(batch.value_or(1)) : 1);
  refuse_idle_flags(arguments, work);
  if (const auto stack = choice<Stack>(arguments, "--stack")) work = with_stack(work, *stack);
  if (!serving) work.batch = batch.value_or(work.batch);
  work.precision = choice<Precision>(arguments, "--precision").value_or(work.precision);
  work.parallel = choice<Parallel>(arguments, "--parallel");
  read_details(arguments, work);
  if (const auto text = arguments.get("--nodes")) work.nodes = parse_count(*text, "--nodes", 1, kMaxNodes);
  if (const auto name = arguments.get("--network"))
    work.chosen_fabric = fabrics().at(parse_choice(*name, "--network", fabric_names()));
  for (const std::string& conflict :
       {conflict_in(work), conflict_in(work, work.parallel.value_or(Parallel::data), 1)}) {
    if (!conflict.empty()) throw InputError(conflict);
  }
  return work;
}

std::vector<std::string> describe_work(const Work& work) {
  const Network& net = work.network;
  std::string size =
      work.is_serving() ? counted(work.users, "user") + " (--users)" : fmt::format("batch {} (--batch)", work.batch);
  size += net.image_size > 0 ? fmt::format(" of {0} x {0} images (--image-size)", net.image_size)
                             : fmt::format(" of {} tokens (--context)", format_number(work.context));
  std::vector<std::string> lines{fmt::format("Work: {} (--model), {} (--task) in {} (--precision), {}", net.name,
                                             name_of(work.task), name_of(work.precision), size),
                                 describe_stack(work)};
  if (work.task == Task::generate) {
    lines.push_back(
        fmt::format("The speed is the mean over answers that fill the context after a prompt of {} tokens (--prompt)",
                    format_number(work.prompt)));
  }
  if (net.image_size > 0) {
    const Demand demand = demand_of(work, 1);
    lines.push_back(fmt::format(
        "Input is {} (--input). An image takes {} on disk (--item-bytes) and {} of a core (--preprocessed), "
        "both estimates",
        work.prefetch ? "prefetched" : "blocking", format_quantity(demand.disk_bytes / work.batch, "B"),
        format_quantity(demand.core_seconds / work.batch, "s")));
  }
  return lines;
}

}  // namespace planner
