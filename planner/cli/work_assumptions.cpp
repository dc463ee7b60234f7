#include "planner/cli/work_assumptions.h"

#include <fmt/format.h>

#include <array>

#include "planner/workload/input_pipeline.h"
#include "reports/support/finding.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string describe_batch(const Workload& workload) {
  std::string text = fmt::format("batch size {} (--batch)", workload.batch);
  if (workload.is_serving()) text = counted(workload.users, "user") + " (--users)";
  if (workload.is_diffusion()) {
    const Picture& picture = workload.picture;
    if (workload.task == Task::video) text += ", " + counted(picture.frames, "frame") + " (--frames)";
    return text + fmt::format(", {} x {} pixels (--resolution), {} (--steps)", picture.width, picture.height,
                              counted(picture.steps, "step"));
  }
  if (workload.architecture.image_size > 0)
    return text + fmt::format(", {0} x {0} images (--image-size)", workload.architecture.image_size);
  return text + fmt::format(", a context of {} tokens (--context)", format_number(workload.context));
}

const char* with_or_without(bool enabled) { return enabled ? "with" : "without"; }

std::string describe_training(const Workload& workload) {
  std::string interval = "batch";
  if (workload.accumulation != 1) interval = fmt::format("{} batches", workload.accumulation);
  std::string text =
      fmt::format("{} (--optimizer), with a step after every {} (--accumulate)", name_of(workload.optimizer), interval);
  if (workload.task != Task::train)
    text += fmt::format("; LoRA rank {} on every dense matrix (--lora-rank)", workload.lora_rank);
  if (workload.offload) text += "; weights and optimizer state offloaded to host RAM (--offload)";
  return text;
}

std::string describe_software(const Workload& workload) {
  if (workload.is_diffusion()) {
    return fmt::format(
        "Software: diffusers on PyTorch (--stack), without torch.compile or step caching, and with {} in VRAM "
        "(--offload). Guidance is the model's usual one, and the precision holds for the text encoders too",
        workload.offload ? "only the running component" : "the whole model");
  }
  constexpr std::array kTitles{"plain PyTorch", "Transformers", "torchtune, compiled, with a chunked loss", "llama.cpp",
                               "vLLM"};
  const bool is_transformer = workload.architecture.family != ModelFamily::convolutional;
  std::string text = fmt::format("Software: {}", kTitles.at(static_cast<size_t>(workload.stack)));
  if (workload.stack == SoftwareStack::transformers && workload.is_training()) text += " and PEFT";
  text += " (--stack)";
  if (is_transformer)
    text += fmt::format(", {} FlashAttention (--flash-attention)", with_or_without(workload.flash_attention));
  if (workload.is_serving())
    text += fmt::format(", and the KV cache in {} (--kv-precision)", name_of(workload.kv_precision));
  if (!workload.is_training()) return text;
  if (is_transformer)
    text += fmt::format(", {} gradient checkpointing (--checkpointing)", with_or_without(workload.checkpointing));
  return text + "; " + describe_training(workload);
}

std::string describe_data_loading(const Workload& workload) {
  const InputDemand per_batch = input_demand_of(workload, 1);
  const char* mode = workload.prefetch ? "prefetched" : "blocking";
  return fmt::format(
      "Data loading is {} (--input). An image takes an estimated {} on disk (--item-bytes) and {} of CPU time "
      "(--preprocessed)",
      mode, format_quantity(per_batch.disk_bytes / workload.batch, "B"),
      format_quantity(per_batch.core_seconds / workload.batch, "s"));
}

}  // namespace

std::vector<std::string> describe_work(const Workload& workload) {
  std::vector<std::string> lines{
      fmt::format("Workload: {} (--model), {} (--task) in {} (--precision), {}", workload.architecture.name,
                  name_of(workload.task), name_of(workload.precision), describe_batch(workload)),
      describe_software(workload)};
  if (workload.task == Task::generate) {
    lines.push_back(fmt::format(
        "Throughput is averaged over generating until the context is full, after a prompt of {} tokens (--prompt)",
        format_number(workload.prompt)));
  }
  if (workload.task == Task::generate && workload.users > 1)
    lines.emplace_back(
        "Every user sends a new request as soon as the last is answered. Times are means, not percentiles");
  if (workload.depth > 0)
    lines.push_back(fmt::format("{} tokens are in the KV cache beforehand (--depth)", format_number(workload.depth)));
  if (workload.architecture.image_size > 0) lines.push_back(describe_data_loading(workload));
  return lines;
}

}  // namespace planner
