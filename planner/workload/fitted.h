#pragma once

#include "reports/support/json_fwd.h"

namespace planner {

// The keys of data/model.json: the performance model's constants, fitted to published runs. Each becomes a member of
// `Fitted`. scripts/fit-model says what each one means.
// clang-format off
#define GPUPLAN_FITTED(X) \
  X(gemm_top_half_rate) X(gemm_top_full_rate) X(gemm_power_drag) X(fp32_share) X(fp32_share_dual_issue) \
  X(memory_share) X(power_cap_exponent) X(pinned_share) X(p2p_bus_share) X(host_bus_share) X(nvlink_bus_share) \
  X(conv_compute) X(conv_traffic) X(conv_fp32_traffic) X(conv_bytes_per_cycle) \
  X(transformer_compute) X(encoder_traffic) X(bytes_per_cycle) X(update_bytes) X(fp32_update) \
  X(exchange_exposed) X(sync_s_per_gb) X(peft_traffic) X(compiled_traffic) X(peft_layer_s) X(unpack_bytes) \
  X(decode_traffic) X(decode_bytes_per_cycle) X(decode_layer_s) X(plain_kv_traffic) X(handover_s) \
  X(half_compute) X(half_flop_per_cycle) X(int8_compute) X(int8_flop_per_cycle) X(pre_ampere_cycles) \
  X(dp4a_compute) X(score_bytes) X(prefill_traffic) X(queue_layers) \
  X(serve_traffic) X(serve_compute) X(serve_layer_s) X(fp4_layer_s) X(sampling_s_per_word) X(allreduce_latency_s) \
  X(logit_bytes) X(chunked_logit_bytes) X(workspace_bytes) X(allocator_slack) \
  X(training_spread) X(multi_gpu_spread) X(tuning_spread) X(generation_spread) X(prefill_spread) X(serving_spread) \
  X(memory_spread)
// clang-format on

struct Fitted {
#define GPUPLAN_MEMBER(name) double name = 0;
  GPUPLAN_FITTED(GPUPLAN_MEMBER)
#undef GPUPLAN_MEMBER
};

const Fitted& fitted();

/// Replaces the constants that the JSON gives. scripts/fit-model uses this to try candidate values.
void override_fitted(const reports::Json& constants);

}  // namespace planner
