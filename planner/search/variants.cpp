#include "planner/search/variants.h"

#include "reports/support/finding.h"

namespace planner {
namespace {

using reports::name_of;

/// Adds a copy of `work`, and returns it for the caller to change.
Work& add(std::vector<Variant>& variants, const Work& work, std::string what, std::string flags) {
  return variants.emplace_back(Variant{std::move(what), std::move(flags), work}).work;
}

/// Like `add`, for a change that can lower the model's quality.
Work& add_lossy(std::vector<Variant>& variants, const Work& work, std::string what, std::string flags) {
  Work& added = add(variants, work, std::move(what), std::move(flags));
  variants.back().trades_quality = true;
  return added;
}

void add_half_precision(const Work& work, std::vector<Variant>& variants) {
  const Precision half = work.network.image_size > 0 ? Precision::fp16 : Precision::bf16;
  const char* what = work.is_training() ? "Mixed precision" : "16-bit weights";
  add(variants, work, what, "--precision " + name_of(half)).precision = half;
}

void add_flash_attention(const Work& work, std::vector<Variant>& variants) {
  if (!work.flash_attention) add(variants, work, "FlashAttention", "--flash-attention on").flash_attention = true;
}

void add_training_variants(const Work& work, std::vector<Variant>& variants) {
  if (work.network.family == Family::convolutional) return;
  add_flash_attention(work, variants);
  if (!work.checkpointing) add(variants, work, "Activation checkpointing", "--checkpointing on").checkpointing = true;
  if (work.network.family == Family::decoder && work.stack != Stack::torchtune)
    add(variants, work, "A leaner stack", "--stack torchtune") = with_stack(work, Stack::torchtune);
  if (work.task == Task::train) {
    if (work.optimizer == Optimizer::adamw)
      add(variants, work, "An 8-bit optimizer", "--optimizer adamw-8bit").optimizer = Optimizer::adamw_8bit;
    add_lossy(variants, work, "LoRA instead of full training", "--task lora").task = Task::lora;
  }
  if (work.task != Task::qlora)
    add_lossy(variants, work, "LoRA on quantised weights", "--task qlora").task = Task::qlora;
  if (!work.offload) add(variants, work, "Offloading to host RAM", "--offload").offload = true;
}

std::vector<Precision> quantised_formats(Stack stack) {
  using enum Precision;
  if (stack == Stack::llama_cpp) return {q8_0, q6_k, q5_k_m, q4_k_m};
  return {fp8, int4};
}

void add_serving_variants(const Work& work, std::vector<Variant>& variants) {
  add_flash_attention(work, variants);
  for (const Precision precision : quantised_formats(work.stack)) {
    if (bits_of(precision).body >= bits_of(work.precision).body) continue;
    add_lossy(variants, work, "Quantisation", "--precision " + name_of(precision)).precision = precision;
  }
}

}  // namespace

std::vector<Variant> memory_saving_variants(const Work& work) {
  std::vector<Variant> variants;
  if (work.width() == 4) add_half_precision(work, variants);
  if (work.is_training()) add_training_variants(work, variants);
  if (work.is_serving()) add_serving_variants(work, variants);
  std::erase_if(variants, [](const Variant& variant) { return !conflict_in(variant.work).empty(); });
  return variants;
}

std::vector<Variant> other_parallelisms(const Work& work, Parallel current, int cards) {
  using enum Parallel;
  if (cards == 1) return {};
  std::vector<Variant> variants;
  for (const auto& [parallel, what] :
       {std::pair(data, "Data parallelism"), std::pair(sharded, "Sharding (FSDP)"),
        std::pair(tensor, "Tensor parallelism"), std::pair(layer, "Splitting by layer")}) {
    const bool rare_for_stack = parallel == tensor && work.stack != Stack::vllm;
    if (parallel == current || rare_for_stack || !conflict_in(work, parallel, cards).empty()) continue;
    add(variants, work, what, "--parallel " + name_of(parallel)).parallel = parallel;
  }
  return variants;
}

bool set_same_flag(const std::string& flags, const std::string& other) {
  return flags.substr(0, flags.find(' ')) == other.substr(0, other.find(' '));
}

}  // namespace planner
