#include "planner/search/variants.h"

#include "planner/workload/engine.h"
#include "reports/support/finding.h"

namespace planner {
namespace {

using reports::name_of;

/// Adds a copy of `workload`, and returns it for the caller to change.
Workload& add(std::vector<Variant>& variants, const Workload& workload, std::string what, std::string flags) {
  return variants.emplace_back(Variant{std::move(what), std::move(flags), workload}).workload;
}

/// Like `add`, for a change that can lower the model's quality.
Workload& add_lossy(std::vector<Variant>& variants, const Workload& workload, std::string what, std::string flags) {
  Workload& added = add(variants, workload, std::move(what), std::move(flags));
  variants.back().trades_quality = true;
  return added;
}

void add_half_precision(const Workload& workload, std::vector<Variant>& variants) {
  const Precision half = workload.architecture.image_size > 0 ? Precision::fp16 : Precision::bf16;
  const char* what = workload.is_training() ? "Mixed precision" : "16-bit weights";
  add(variants, workload, what, "--precision " + name_of(half)).precision = half;
}

void add_flash_attention(const Workload& workload, std::vector<Variant>& variants) {
  if (!workload.flash_attention)
    add(variants, workload, "FlashAttention", "--flash-attention on").flash_attention = true;
}

Variant on_torchtune(const Workload& workload) {
  return {"A leaner stack", "--stack torchtune", with_stack(workload, SoftwareStack::torchtune)};
}

void add_training_variants(const Workload& workload, std::vector<Variant>& variants) {
  if (workload.architecture.family == ModelFamily::convolutional) return;
  add_flash_attention(workload, variants);
  if (!workload.checkpointing)
    add(variants, workload, "Gradient checkpointing", "--checkpointing on").checkpointing = true;
  if (workload.architecture.family == ModelFamily::decoder && workload.stack != SoftwareStack::torchtune)
    variants.push_back(on_torchtune(workload));
  if (workload.task == Task::train) {
    if (workload.optimizer == Optimizer::adamw)
      add(variants, workload, "An 8-bit optimizer", "--optimizer adamw-8bit").optimizer = Optimizer::adamw_8bit;
    add_lossy(variants, workload, "LoRA instead of full training", "--task lora").task = Task::lora;
  }
  if (workload.task != Task::qlora)
    add_lossy(variants, workload, "LoRA on quantised weights", "--task qlora").task = Task::qlora;
  if (!workload.offload) add(variants, workload, "Offloading to host RAM", "--offload").offload = true;
}

std::vector<Precision> quantised_formats(SoftwareStack stack) {
  using enum Precision;
  if (stack == SoftwareStack::llama_cpp) return {q8_0, q6_k, q5_k_m, q4_k_m};
  return {fp8, int4};
}

/// Only the formats that are smaller than the workload's own.
void add_quantisations(const Workload& workload, const std::vector<Precision>& formats,
                       std::vector<Variant>& variants) {
  for (const Precision precision : formats) {
    if (bits_of(precision).body >= bits_of(workload.precision).body) continue;
    add_lossy(variants, workload, "Quantisation", "--precision " + name_of(precision)).precision = precision;
  }
}

void add_serving_variants(const Workload& workload, std::vector<Variant>& variants) {
  add_flash_attention(workload, variants);
  add_quantisations(workload, quantised_formats(workload.stack), variants);
}

void add_diffusion_variants(const Workload& workload, std::vector<Variant>& variants) {
  if (!workload.offload) add(variants, workload, "Idle components in host RAM", "--offload").offload = true;
  add_quantisations(workload, {Precision::fp8, Precision::nf4}, variants);
}

void add_kv_quantisation(const Workload& workload, std::vector<Variant>& variants) {
  if (workload.kv_precision != KvPrecision::f16 || workload.stack == SoftwareStack::transformers) return;
  const KvPrecision type = workload.stack == SoftwareStack::llama_cpp ? KvPrecision::q8_0 : KvPrecision::fp8;
  add_lossy(variants, workload, "An 8-bit KV cache", "--kv-precision " + name_of(type)).kv_precision = type;
}

}  // namespace

std::vector<Variant> memory_saving_variants(const Workload& workload) {
  std::vector<Variant> variants;
  if (workload.bytes_per_value() == 4) add_half_precision(workload, variants);
  if (workload.is_training()) add_training_variants(workload, variants);
  if (workload.is_diffusion()) add_diffusion_variants(workload, variants);
  if (workload.is_serving()) {
    add_kv_quantisation(workload, variants);
    add_serving_variants(workload, variants);
  }
  std::erase_if(variants, [](const Variant& variant) { return !find_conflict(variant.workload).empty(); });
  return variants;
}

std::vector<Variant> offloading_variants(const Workload& workload) {
  if (!workload.is_serving() || workload.offload) return {};
  Workload offloaded = on_llama_cpp(workload);
  offloaded.offload = true;
  std::vector<Variant> variants;
  add(variants, offloaded, "Offloading to host RAM", "--offload");
  // The speed of RAM makes more bits than that a crawl.
  if (bits_of(offloaded.precision).body >= 8)
    add_lossy(variants, offloaded, "Quantisation and offloading", "--offload --precision q4_k_m").precision =
        Precision::q4_k_m;
  std::erase_if(variants, [](const Variant& variant) { return !find_conflict(variant.workload).empty(); });
  return variants;
}

std::optional<Variant> other_stack(const Workload& workload) {
  if (workload.is_training() && workload.stack == SoftwareStack::transformers && workload.architecture.is_decoder())
    return on_torchtune(workload);
  if (workload.stack != SoftwareStack::llama_cpp || workload.stack_given || workload.architecture.file_weights)
    return std::nullopt;
  Variant variant{"Another engine", "--stack vllm", workload};
  variant.workload.stack = SoftwareStack::vllm;
  if (!workload.precision_given) variant.workload.precision = default_precision(workload.architecture);
  if (!vllm_can_load(variant.workload.precision) || !find_conflict(variant.workload).empty()) return std::nullopt;
  return variant;
}

std::vector<Variant> other_parallelisms(const Workload& workload, Parallelism current, int cards) {
  using enum Parallelism;
  if (cards <= 1) return {};
  std::vector<Variant> variants;
  for (const auto& [parallel, what] :
       {std::pair(data, "Data parallelism"), std::pair(sharded, "Sharding (FSDP)"),
        std::pair(tensor, "Tensor parallelism"), std::pair(layer, "Splitting by layer")}) {
    const bool rare_for_stack = parallel == tensor && workload.stack != SoftwareStack::vllm;
    const bool needs_layer_split = workload.is_serving() && workload.may_use_host_ram();
    if (parallel == current || rare_for_stack || needs_layer_split || !find_conflict(workload, parallel, cards).empty())
      continue;
    add(variants, workload, what, "--parallel " + name_of(parallel)).parallel = parallel;
  }
  return variants;
}

bool set_same_flag(const std::string& flags, const std::string& other) {
  return flags.substr(0, flags.find(' ')) == other.substr(0, other.find(' '));
}

}  // namespace planner
