// The time that llama.cpp takes, on any backend. Each memory pool runs its own layers at its own rates, in turn.

#include <algorithm>
#include <cmath>
#include <utility>

#include "planner/workload/fitted.h"
#include "planner/workload/same_digits.h"
#include "planner/workload/step.h"

namespace planner {
namespace {

double used_expert_share(const ModelArchitecture& model, double tokens) {
  return planner::used_expert_share(model, tokens, fitted().routing_evenness);
}

/// One slice of the model on one device.
class Stage {
 public:
  Stage(const Workload& workload, const ModelSlice& slice, const CardRates& rates)
      : workload_(workload),
        model_(workload.architecture),
        slice_(slice),
        rates_(rates),
        fit_(fitted().of(rates.backend)) {}

  /// One token for each user, with `depth` tokens in each KV cache.
  StepTimes decode(double users, double depth) const {
    const double expert_bytes = slice_.expert_bytes * used_expert_share(model_, users) * fit_.expert_traffic;
    const double weights = seconds_to_read(slice_.dense_bytes + slice_.head_bytes + expert_bytes);
    const double unpacking = active_parameters() / (fit_.decode_weights_per_cycle * rates_.cycles);
    const double further_users = (users - 1) * 2 * active_parameters() / matmul_rate() * fit_.batch_compute;
    StepTimes step{.compute = unpacking + further_users, .memory = weights, .overhead = launch_seconds()};
    step.add(decode_attention(depth), users);
    return step;
  }

  /// The tokens from position `first` up to `last` of each user's prompt, in micro-batches of `chunk` tokens.
  StepTimes prefill(double users, double first, double last, double chunk) const {
    const double tokens = users * (last - first);
    const double chunks = tokens / chunk;
    const double dense_parameters = slice_.dense_parameters * tile_waste(chunk);
    const double expert_parameters = slice_.expert_parameters * model_.active_share * fit_.expert_compute;
    const double matmuls = tokens * 2 * (dense_parameters + expert_parameters) / matmul_rate();
    // Each micro-batch unpacks every expert that it uses, however few of its tokens go there.
    const double used_share = used_expert_share(model_, chunk);
    const double unpacking =
        chunks * slice_.expert_parameters * used_share / (fit_.expert_weights_per_cycle * rates_.cycles);
    const double attention = users * slice_.attention_flop(first, last) / attention_rate();
    const double recurrence = tokens * slice_.state_values / (fit_.scan_values_per_cycle * rates_.cycles);

    double bytes = chunks * (slice_.dense_bytes + slice_.expert_bytes * used_share) * fit_.prefill_traffic;
    bytes += tokens * slice_.layers * model_.hidden * fit_.activation_bytes;
    // Without FlashAttention, every score goes to memory and back.
    if (!workload_.flash_attention)
      bytes += tokens * (first + last) / 2 * model_.heads * attention_layers() * fitted().score_bytes;
    StepTimes step{.compute = matmuls + unpacking + attention + recurrence, .memory = bytes / rates_.memory};
    step.overhead = std::max(0.0, chunks * launch_seconds() - step.seconds());
    return step;
  }

 private:
  double attention_layers() const { return std::max(slice_.layers - slice_.recurrent_layers, 0.0); }

  double active_parameters() const {
    return slice_.dense_parameters + slice_.head_parameters + slice_.expert_parameters * model_.active_share;
  }

  /// Memory bandwidth and the cores both limit reading.
  double seconds_to_read(double bytes) const {
    return bytes * smooth_max(fit_.decode_traffic / rates_.memory, 1 / (fit_.decode_bytes_per_cycle * rates_.cycles));
  }

  /// llama.cpp's kernels for a quantised cache take heads of up to 256 values. For wider ones it first writes the whole
  /// cache out in 16 bits, for every token.
  bool expands_kv_cache() const { return workload_.kv_precision != KvPrecision::f16 && slice_.head_width > 256; }

  double kv_traffic_per_value() const {
    const double stored = kv_bytes_per_value(workload_);
    return expands_kv_cache() ? stored + 2 * workload_.bytes_per_value() : stored;
  }

  /// The time of FlashAttention's arithmetic for one token.
  double attention_compute_seconds(double depth) const {
    double seconds = slice_.attention_flop(depth, depth + 1) / (fit_.decode_attention_flop_per_cycle * rates_.cycles);
    if (workload_.kv_precision != KvPrecision::f16 && !expands_kv_cache()) seconds *= fit_.quantised_attention_compute;
    // All heads of a token share one latent vector, which makes a matrix that the matrix units can take.
    if (slice_.has_latent_attention) seconds *= fit_.latent_attention_compute;
    return seconds;
  }

  /// For one user. Many heads share a latent or grouped cache, so arithmetic can take longer than reading it.
  StepTimes decode_attention(double depth) const {
    // The fp32 state is read and written.
    const double state = seconds_to_read(slice_.state_values * 8);
    const double cache = seconds_to_read(slice_.kv_values_read(depth) * kv_traffic_per_value());
    if (!workload_.flash_attention) return {.memory = state + cache * fit_.plain_kv_traffic};
    const double memory = cache * fit_.kv_traffic;
    return {.compute = smooth_max(attention_compute_seconds(depth), memory) - memory, .memory = state + memory};
  }

  /// The costs that no faster memory shortens: kernel launches, and handling a logit for each word of the vocabulary.
  double launch_seconds() const {
    const double launches = slice_.layers * fit_.decode_layer_s + slice_.expert_layers * fit_.expert_layer_s +
                            slice_.linear_attention_layers * fit_.recurrent_layer_s;
    const double slowdown = rounded_pow(kNominalClock / rates_.clock, fitted().launch_clock_exponent);
    return launches * slowdown + slice_.head_parameters / model_.hidden * fit_.logit_s;
  }

  double matmul_rate() const {
    if (workload_.is_32_bit()) return std::min(rates_.llama_half, rates_.gemm(workload_.precision) / fit_.half_compute);
    return workload_.weight_bits().body < 16 ? rates_.llama_quantised : rates_.llama_half;
  }

  /// Heads wider than the usual 128 values leave room for only small tiles in an SM's memory.
  double attention_rate() const {
    const double widening = std::max(slice_.head_width / 128, 1.0);
    return rates_.llama_half / (fit_.attention_compute * rounded_pow(widening, fit_.wide_head_exponent));
  }

  const Workload& workload_;
  const ModelArchitecture& model_;
  const ModelSlice& slice_;
  const CardRates& rates_;
  const BackendFit& fit_;
};

/// Activations pass from each card to the next through host RAM.
double handover_seconds(const Workload& workload, const GpuGroup& cards, double tokens) {
  if (cards.parallel == Parallelism::tensor) return tensor_allreduce_seconds(workload, cards, tokens);
  if (cards.placement->cards.size() < 2) return 0;
  const double bytes = tokens * workload.architecture.hidden * workload.bytes_per_value();
  return (cards.count - 1) * (fitted().handover_s + 2 * bytes / cards.link.copy_rate());
}

/// The cards' share of the work is divided under tensor parallelism, though each launches all kernels.
StepTimes on_each_rank(StepTimes step, const GpuGroup& cards) {
  if (cards.parallel != Parallelism::tensor) return step;
  step.compute /= cards.count;
  step.memory /= cards.count;
  return step;
}

/// The time with the micro-batches pipelined through the cards, as a fraction of the time without.
double pipelined_share(const ModelArchitecture& model, double slowest_stage_share, double chunks) {
  // The published runs of models with recurrent layers show no overlap.
  if (std::ranges::any_of(model.layer_list, &Layer::is_recurrent)) return 1;
  // llama.cpp's single host thread can queue only a limited number of layers ahead.
  const double serial_share = 1 / (1 + rounded_pow(fitted().queue_layers / model.layers, 2));
  const double interval = std::lerp(slowest_stage_share, 1.0, serial_share);
  return (1 + (chunks - 1) * interval) / chunks;
}

/// llama.cpp copies weights in host RAM to the first card for each micro-batch, and multiplies them there.
StepTimes streamed_prefill(const Workload& workload, const GpuGroup& cards, const Prompt& prompt, double chunk) {
  const ModelSlice& slice = cards.placement->host.slice;
  StepTimes step = Stage(workload, slice, cards.rates_of(0)).prefill(prompt.users, prompt.first, prompt.last, chunk);
  const double bytes = slice.dense_bytes + slice.expert_bytes * used_expert_share(workload.architecture, chunk);
  step.communication = prompt.tokens() / chunk * bytes / (cards.link.copy_rate() * fitted().streaming_share);
  return step;
}

StepTimes calibrated(StepTimes step, const TimeFactors& factors) {
  StepTimes result{.host = std::exchange(step.host, 0) * factors.host};
  result.add(step, factors.cards);
  return result;
}

}  // namespace

StepTimes llama_cpp_decode(const Workload& workload, const GpuGroup& cards, double users, double depth) {
  const Placement& placement = *cards.placement;
  StepTimes step;
  for (size_t card = 0; card < placement.cards.size(); ++card)
    step.add(Stage(workload, placement.cards[card].slice, cards.rates_of(card)).decode(users, depth));
  step = on_each_rank(step, cards);
  step.communication = handover_seconds(workload, cards, users);
  if (placement.uses_host())
    step.host = Stage(workload, placement.host.slice, cards.host).decode(users, depth).seconds();
  return calibrated(step, cards.decode_factors);
}

StepTimes llama_cpp_prefill(const Workload& workload, const GpuGroup& cards, const Prompt& prompt) {
  const Placement& placement = *cards.placement;
  const double chunk = std::min(prefill_chunk(workload), prompt.tokens());
  const auto run = [&](const PoolLoad& pool, const CardRates& rates) {
    return Stage(workload, pool.slice, rates).prefill(prompt.users, prompt.first, prompt.last, chunk);
  };
  if (placement.cards.empty())
    return calibrated({.host = run(placement.host, cards.host).seconds()}, cards.prefill_factors);

  StepTimes serial;
  double slowest_stage = 0;
  for (size_t card = 0; card < placement.cards.size(); ++card) {
    const StepTimes stage = run(placement.cards[card], cards.rates_of(card));
    slowest_stage = std::max(slowest_stage, stage.seconds());
    serial.add(stage);
  }
  const double slowest_stage_share = slowest_stage / serial.seconds();
  const double chunks = prompt.tokens() / chunk;
  serial = on_each_rank(serial, cards);
  serial.communication = chunks * handover_seconds(workload, cards, chunk);
  if (placement.uses_host()) {
    // llama.cpp pipelines only a model that is wholly on its cards.
    serial.add(streamed_prefill(workload, cards, prompt, chunk));
    return calibrated(serial, cards.prefill_factors);
  }
  StepTimes pipelined;
  pipelined.add(serial, pipelined_share(workload.architecture, slowest_stage_share, chunks));
  return calibrated(pipelined, cards.prefill_factors);
}

}  // namespace planner
