// How far a prediction can be trusted. prediction.h declares these functions.

#include <algorithm>
#include <array>

#include "planner/catalog/constants.h"
#include "planner/workload/fitted.h"
#include "planner/workload/prediction.h"

namespace planner {
namespace {

bool is_validated_on_vllm(const Work& work, int cards, Parallel parallel) {
  using enum Precision;
  const bool has_published_precision = std::ranges::count(std::array{fp16, bf16, int4, fp4}, work.precision) > 0;
  return work.task == Task::generate && has_published_precision && (cards == 1 || parallel != Parallel::layer);
}

bool is_validated_on_llama_cpp(const Work& work, int cards, Parallel parallel) {
  return work.users == 1 && !work.is_32_bit() && (cards == 1 || parallel == Parallel::layer);
}

bool is_validated_decoder_training(const Work& work) {
  // The only published full training on Transformers needed a constant of its own.
  if (work.stack == Stack::transformers && work.task == Task::train) return false;
  return work.stack != Stack::pytorch && !work.is_32_bit();
}

bool is_validated_training(const Work& work, int cards, Parallel parallel) {
  const Network& model = work.network;
  if (work.precision == Precision::fp8) return false;
  if (cards != 1 && !is_data_parallel(parallel)) return false;
  if (model.is_decoder()) return is_validated_decoder_training(work);
  const bool is_like_resnet_or_bert = model.patch_size == 0 && model.head_parameters == 0;
  return work.stack == Stack::pytorch && work.task == Task::train && is_like_resnet_or_bert;
}

double single_gpu_spread(const Work& work) {
  const Fitted& fit = fitted();
  if (work.stack == Stack::vllm) return fit.serving_spread;
  if (work.task == Task::generate) return fit.generation_spread;
  if (work.is_serving()) return fit.prefill_spread;
  if (work.network.is_decoder()) return fit.tuning_spread;
  return fit.training_spread;
}

/// 95% of the published runs of this kind are within this factor of their prediction.
double spread_of(const Work& work, const Setup& machine, Parallel parallel) {
  double spread = single_gpu_spread(work);
  if (machine.cards * work.nodes > 1) spread = std::max(spread, fitted().multi_gpu_spread);
  if (!is_checked(work, machine, parallel)) spread = std::max(spread, constants().unchecked_spread);
  return spread;
}

}  // namespace

bool is_checked(const Work& work, const Setup& setup, Parallel parallel) {
  // No published run spans machines.
  if (work.nodes > 1) return false;
  if (work.stack == Stack::vllm) return is_validated_on_vllm(work, setup.cards, parallel);
  if (work.network.is_mixture_of_experts() || work.offload) return false;
  if (work.stack == Stack::llama_cpp) return is_validated_on_llama_cpp(work, setup.cards, parallel);
  return work.is_training() && is_validated_training(work, setup.cards, parallel);
}

Range throughput_range(const Work& work, const Setup& setup, Parallel parallel) {
  Setup worst = setup;
  worst.slowdown = setup.most_slowdown;
  // Some cards also lose memory bandwidth under a power cap.
  if (worst.capped) worst.capped->memory *= worst.capped->half / worst.rates->half;
  // On published machines with four or more cards and no peer-to-peer copies, the all-reduce was four times slower.
  if (work.is_training() && setup.cards > 2 && setup.link.route == Route::host)
    worst.link.measured_copy_rate = setup.link.copy_rate() / 4;

  Setup best = setup;
  best.slowdown = setup.least_slowdown;

  const double spread = spread_of(work, setup, parallel);
  return {.low = predict(work, worst, parallel).throughput() / spread,
          .high = predict(work, best, parallel).throughput() * spread};
}

Range memory_range(const Footprint& footprint) {
  // The sizes of the weights and the KV cache are exact, so the error is all in the rest.
  const double exact = footprint.weights + footprint.kv_cache;
  const double error = std::min(footprint.total() * (fitted().memory_spread - 1), footprint.total() - exact);
  return {.low = footprint.total() - error, .high = footprint.total() + error};
}

}  // namespace planner
