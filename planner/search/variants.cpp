#include "planner/search/variants.h"

#include "reports/support/finding.h"

namespace planner {
namespace {

using reports::name_of;

Work& add(std::vector<Variant>& variants, const Work& work, std::string what, std::string flags,
          bool trades_quality = false) {
  return variants.emplace_back(Variant{std::move(what), std::move(flags), work, trades_quality}).work;
}

void add_training_variants(const Work& work, std::vector<Variant>& variants) {
  if (work.network.family == Family::convolutional) return;
  if (!work.flash_attention) add(variants, work, "FlashAttention", "--flash-attention on").flash_attention = true;
  if (!work.checkpointing) add(variants, work, "Checkpointing", "--checkpointing on").checkpointing = true;
  if (work.network.family == Family::decoder && work.stack != Stack::torchtune)
    add(variants, work, "A leaner stack", "--stack torchtune") = with_stack(work, Stack::torchtune);
  if (work.task == Task::train && work.optimizer == Optimizer::adamw)
    add(variants, work, "An 8-bit optimizer", "--optimizer adamw-8bit").optimizer = Optimizer::adamw_8bit;
  if (work.task == Task::train)
    add(variants, work, "Adapters in place of full training", "--task lora", true).task = Task::lora;
  if (work.task != Task::qlora)
    add(variants, work, "Adapters on quantised weights", "--task qlora", true).task = Task::qlora;
  if (!work.offload) add(variants, work, "Offloading to host RAM", "--offload").offload = true;
}

}  // namespace

std::vector<Variant> lighter_variants(const Work& work) {
  using enum Precision;
  std::vector<Variant> variants;
  if (work.width() == 4) {
    const Precision half = work.network.image_size > 0 ? fp16 : bf16;
    add(variants, work, work.is_training() ? "Mixed precision" : "16-bit weights", "--precision " + name_of(half))
        .precision = half;
  }
  if (work.is_training()) add_training_variants(work, variants);
  if (work.is_serving()) {
    if (!work.flash_attention) add(variants, work, "FlashAttention", "--flash-attention on").flash_attention = true;
    for (const Precision precision :
         work.stack == Stack::llama_cpp ? std::vector{q8_0, q6_k, q5_k_m, q4_k_m} : std::vector{fp8, int4}) {
      if (bits_of(precision).body >= bits_of(work.precision).body) continue;
      add(variants, work, "Quantisation", "--precision " + name_of(precision), true).precision = precision;
    }
  }
  std::erase_if(variants, [](const Variant& variant) { return !conflict_in(variant.work).empty(); });
  return variants;
}

std::vector<Variant> other_splits(const Work& work, Parallel current, int cards) {
  using enum Parallel;
  std::vector<Variant> variants;
  for (const auto& [parallel, what] :
       {std::pair(data, "A copy of the model on each card"), std::pair(sharded, "Sharding"),
        std::pair(tensor, "Tensor parallelism"), std::pair(layer, "Splitting by layer")}) {
    const bool unusual = parallel == tensor && work.stack != Stack::vllm;
    if (cards == 1 || parallel == current || unusual || !conflict_in(work, parallel, cards).empty()) continue;
    add(variants, work, what, "--parallel " + name_of(parallel)).parallel = parallel;
  }
  return variants;
}

bool set_same_flag(const std::string& flags, const std::string& other) {
  return flags.substr(0, flags.find(' ')) == other.substr(0, other.find(' '));
}

}  // namespace planner
