#include "planner/workload/replica.h"

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/workload/fitted.h"
#include "planner/workload/footprint.h"
#include "planner/workload/same_digits.h"
#include "reports/support/units.h"

namespace planner {

namespace {

// Compute capabilities.
constexpr double kHopper = 9;
constexpr double kDesktopBlackwell = 12;

}  // namespace

Replica::Replica(const Workload& workload, const GpuGroup& cards)
    : workload_(workload), model_(workload.architecture), slice_(whole_model(workload)), cards_(cards) {
  if (cards.parallel == Parallelism::tensor) tensor_ranks_ = cards.count;
  if (cards.parallel == Parallelism::layer) pipeline_stages_ = cards.count;
}

double Replica::chunks_of(const Prompt& prompt) const {
  const bool has_large_chunks = is_vllm() && cards_.vram_bytes >= constants().vllm_large_vram_gib * reports::kGiB;
  const double chunk = has_large_chunks ? constants().vllm_large_chunk_tokens : prefill_chunk(workload_);
  return std::max(prompt.tokens() / chunk, 1.0);
}

double Replica::concurrent_batches() const {
  return is_vllm() ? 1 + (pipeline_stages_ - 1) * std::min(fitted().pipeline_overlap, 1.0) : 1;
}

StepTimes Replica::prefill(const Prompt& prompt, double users, double depth) const {
  const double chunks = chunks_of(prompt);
  const double attention_flop =
      prompt.users * (model_.attention_flop(prompt.last) - model_.attention_flop(prompt.first));
  StepTimes all;
  all.add(forward({users, depth, prompt.tokens() / chunks, attention_flop / chunks}), chunks);
  // Without FlashAttention, every score goes to memory and back.
  if (!workload_.flash_attention) {
    const double scores = prompt.tokens() * (prompt.first + prompt.last) / 2 * model_.heads * model_.layers;
    all.memory += scores * fitted().score_bytes / cards_.rates.memory / tensor_ranks_;
  }
  return all;
}

StepTimes Replica::forward(const Batch& batch) const {
  StepTimes step = matmuls(batch);
  step.add(attention(batch));
  // Every card of a tensor-parallel group normalises and adds all activations.
  step.memory += batch.tokens() * slice_.layers * model_.hidden * fitted().serve_activation_bytes / cards_.rates.memory;
  step.communication = communication_seconds(batch.tokens());
  step.overhead = launch_seconds(batch, step.seconds());
  return step;
}

/// vLLM has MXFP4 kernels for the tensor cores of Hopper and of the Blackwell chips of data centres.
bool Replica::multiplies_mxfp4() const {
  const double capability = cards_.rates.compute_capability;
  return workload_.precision == Precision::mxfp4 && capability >= kHopper && capability < kDesktopBlackwell;
}

/// Multiplies `rows` rows by weights that have this many parameters and bytes.
StepTimes Replica::matmul(double rows, double parameters, double bytes) const {
  if (parameters == 0) return {};
  const Fitted& fit = fitted();
  const CardRates& card = cards_.rates;
  double memory = seconds_to_read(bytes);
  // A quantised model may keep some matrices in 16 bits.
  const bool is_stored_small = bytes < parameters * 1.5;
  const bool has_mxfp4_kernel = is_stored_small && multiplies_mxfp4();
  double rate = is_stored_small || workload_.is_32_bit() ? card.gemm(workload_.precision) : card.half;
  if (has_mxfp4_kernel && card.has_fp4()) rate = card.fp8;
  double s_per_flop = fit.serve_compute / rate;
  if (is_stored_small && rate <= card.half && !has_mxfp4_kernel) {
    // The ordinary cores expand each weight, which the fastest memory and tensor cores have to wait for.
    memory = smooth_max(memory, parameters / (fit.serve_weights_per_cycle * card.cycles));
    s_per_flop = smooth_max(s_per_flop, 1 / (fit.serve_flop_per_cycle * card.cycles));
  }
  const double compute = rows * 2 * parameters * s_per_flop;
  // Compute and memory access overlap, and the longer one hides most of the other.
  const double exposed_share = smooth_max(compute, memory) / (compute + memory) / tensor_ranks_;
  return {.compute = compute * exposed_share, .memory = memory * exposed_share};
}

StepTimes Replica::matmuls(const Batch& batch) const {
  const Fitted& fit = fitted();
  StepTimes step = matmul(batch.tokens(), slice_.dense_parameters, slice_.dense_bytes);

  const double used_share = used_expert_share(model_, batch.tokens(), fit.serve_routing_evenness);
  // An expert multiplies a whole tile of rows, however few tokens go to it.
  const double rows =
      batch.tokens() * model_.active_share / used_share * fit.serve_expert_compute + fit.serve_expert_rows;
  step.add(matmul(rows, slice_.expert_parameters * used_share, slice_.expert_bytes * used_share));

  const double head_compute = batch.users * 2 * slice_.head_parameters / cards_.rates.half;
  step.memory += smooth_max(head_compute, seconds_to_read(slice_.head_bytes)) / tensor_ranks_;
  return step;
}

StepTimes Replica::attention(const Batch& batch) const {
  const Fitted& fit = fitted();
  const CardRates& card = cards_.rates;
  // The published runs are no faster with an 8-bit KV cache, so it saves room and no time.
  double kv_bytes = slice_.kv_values_read(batch.depth) * workload_.bytes_per_value() * fit.serve_kv_traffic;
  if (!workload_.flash_attention) kv_bytes *= fit.of(Backend::cuda).plain_kv_traffic;
  // The fp32 state of recurrent layers is read and written.
  const double state_bytes = slice_.state_values * 8 * fit.serve_state_traffic;
  const double bytes = kv_bytes / std::min(tensor_ranks_, model_.kv_heads) + state_bytes / tensor_ranks_;
  const double memory = seconds_to_read(batch.users * bytes);
  const double rate = (workload_.is_32_bit() ? card.gemm(workload_.precision) : card.half) * tensor_ranks_;
  // Many heads share a latent or grouped cache, so arithmetic can take longer than reading it.
  const double decoding =
      batch.users * slice_.attention_flop(batch.depth, batch.depth + 1) * fit.serve_decode_attention / rate;
  const double prompts = batch.prompt_attention_flop * fit.serve_attention / rate;
  return {.compute = prompts + smooth_max(decoding, memory) - memory, .memory = memory};
}

/// Memory bandwidth and the SMs both limit reading.
double Replica::seconds_to_read(double bytes) const {
  const CardRates& card = cards_.rates;
  return bytes * smooth_max(fitted().serve_traffic / card.memory, 1 / (fitted().serve_bytes_per_cycle * card.cycles));
}

/// The costs that no faster card shortens: small kernels, scheduling and sampling.
double Replica::launch_seconds(const Batch& batch, double busy_seconds) const {
  const Fitted& fit = fitted();
  if (!is_vllm()) {
    double launches = slice_.layers * constants().transformers_layer_s;
    if (model_.is_mixture_of_experts()) launches *= constants().expert_launches;
    return std::max(0.0, launches - busy_seconds);
  }
  double layer_s = fit.serve_layer_s;
  if (cards_.rates.gemm(workload_.precision) > cards_.rates.half) layer_s += fit.fp8_layer_s;
  // vLLM's NVFP4 kernels are tuned for the chips of data centres, and are slower on those of desktops.
  const bool computes_in_fp4 = native_arithmetic(workload_.precision) == Precision::fp4 && cards_.rates.has_fp4();
  if (computes_in_fp4 && cards_.rates.compute_capability >= kDesktopBlackwell) layer_s += fit.fp4_layer_s;
  const double kernels = slice_.layers * layer_s + slice_.expert_layers * fit.serve_expert_layer_s;
  const double seconds = kernels + fit.serve_step_s + batch.users * fit.serve_user_s;
  if (batch.prompt_tokens == 0) return seconds;
  // A step with a prompt is too large for a CUDA graph, so the host launches its kernels one by one.
  return std::max(seconds, slice_.layers * fit.eager_layer_s - busy_seconds);
}

double Replica::communication_seconds(double tokens) const {
  if (tensor_ranks_ > 1) return tensor_allreduce_seconds(workload_, cards_, tokens);
  if (pipeline_stages_ == 1) return 0;
  const double bytes = tokens * model_.hidden * workload_.bytes_per_value();
  return (pipeline_stages_ - 1) * (fitted().handover_s + 2 * bytes / cards_.link.copy_rate());
}

double used_expert_share(const ModelArchitecture& model, double tokens, double evenness) {
  const double missed_by_others = rounded_pow(1 + (tokens - 1) * model.active_share / evenness, -evenness);
  return 1 - (1 - model.active_share) * missed_by_others;
}

double tensor_allreduce_seconds(const Workload& workload, const GpuGroup& cards, double tokens) {
  if (cards.count < 2) return 0;
  const Fitted& fit = fitted();
  const GpuLink& link = cards.link;
  const bool has_nvlink = link.route == GpuRoute::nvlink;
  const double bytes = tokens * workload.architecture.hidden * workload.bytes_per_value();
  const double latency = link.latency_s(has_nvlink ? fit.nvlink_latency_s : fit.allreduce_latency_s);
  const double transfer =
      link.allreduce_seconds(bytes, cards.count) * (has_nvlink ? fit.nvlink_transfer : fit.pcie_transfer);
  // Each layer needs two.
  return 2 * workload.architecture.layers * (latency * std::log2(cards.count) + transfer);
}

}  // namespace planner
