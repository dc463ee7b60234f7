#pragma once

#include <array>

#include "planner/workload/backend.h"
#include "reports/support/json_fwd.h"

namespace planner {

// The keys of data/model.json: the performance model's constants, fitted to published runs. Each becomes a member of
// `Fitted`. scripts/fit-model says what each one means.
// clang-format off
#define GPUPLAN_FITTED(X) \
  X(gemm_top_half_rate) X(gemm_top_full_rate) X(gemm_power_drag) X(fp32_share) X(fp32_share_dual_issue) \
  X(memory_share) X(power_cap_exponent) X(pinned_share) X(p2p_bus_share) X(host_bus_share) X(nvlink_bus_share) \
  X(conv_compute) X(conv_traffic) X(conv_fp32_traffic) X(conv_bytes_per_cycle) X(transformer_compute) \
  X(encoder_traffic) X(bytes_per_cycle) X(update_bytes) X(fp32_update) X(exchange_exposed) X(sync_s_per_gb) \
  X(peft_traffic) X(compiled_traffic) X(peft_layer_s) X(unpack_bytes) X(handover_s) X(routing_evenness) X(ram_share) \
  X(streaming_share) X(launch_clock_exponent) X(unified_memory_share) X(half_flop_per_cycle) X(pre_ampere_cycles) \
  X(dp4a_compute) X(score_bytes) X(queue_layers) X(logit_bytes) X(chunked_logit_bytes) X(workspace_bytes) \
  X(allocator_slack) X(training_spread) X(multi_gpu_spread) X(tuning_spread) X(serving_spread) X(memory_spread) \
  X(serve_traffic) X(serve_bytes_per_cycle) X(serve_weights_per_cycle) \
  X(serve_routing_evenness) X(serve_kv_traffic) X(serve_state_traffic) X(serve_compute) X(serve_flop_per_cycle) \
  X(serve_expert_compute) X(serve_attention) X(serve_decode_attention) X(serve_activation_bytes) X(serve_layer_s) \
  X(serve_expert_layer_s) X(fp8_layer_s) X(fp4_layer_s) X(eager_layer_s) X(serve_step_s) X(serve_user_s) \
  X(allreduce_latency_s) X(nvlink_latency_s) X(nvlink_transfer) X(pcie_transfer) X(steps_waited) X(prompts_waited) \
  X(bunching_exponent) X(request_s) X(first_token_layer_s) X(denoise_compute) X(u_net_compute) X(denoise_attention) \
  X(denoise_attention_flop_per_cycle) X(denoise_traffic) X(u_net_traffic) \
  X(denoise_bytes_per_cycle) X(denoise_step_s) X(denoise_block_s) X(vae_flop_per_pixel) X(image_vae_bytes) \
  X(video_vae_bytes) X(waiting_draw) X(compute_draw) X(gddr_joules_per_byte) X(hbm_joules_per_byte) \
  X(pipeline_overlap) X(serve_expert_rows) \
  X(first_token_spread) X(diffusion_spread)
// llama.cpp's constants, which each backend has its own values of. CUDA's keys are these names, and the others' have
// the backend in front, as in metal_decode_traffic.
#define GPUPLAN_FITTED_FOR_BACKEND(X) \
  X(decode_traffic) X(decode_bytes_per_cycle) X(decode_weights_per_cycle) X(decode_layer_s) X(expert_layer_s) \
  X(recurrent_layer_s) X(logit_s) X(expert_traffic) X(kv_traffic) X(plain_kv_traffic) \
  X(decode_attention_flop_per_cycle) X(latent_attention_compute) X(quantised_attention_compute) X(batch_compute) \
  X(int8_compute) X(int8_flop_per_cycle) X(half_compute) X(attention_compute) X(wide_head_exponent) \
  X(expert_compute) X(expert_weights_per_cycle) X(scan_values_per_cycle) X(prefill_traffic) X(activation_bytes) \
  X(generation_spread) X(prefill_spread) X(complex_generation_spread) X(complex_prefill_spread)
// clang-format on

#define GPUPLAN_MEMBER(name) double name = 0;
struct BackendFit {
  GPUPLAN_FITTED_FOR_BACKEND(GPUPLAN_MEMBER)
};

struct Fitted {
  GPUPLAN_FITTED(GPUPLAN_MEMBER)
  std::array<BackendFit, kBackends> backends;

  const BackendFit& of(Backend backend) const { return backends.at(static_cast<size_t>(backend)); }
};
#undef GPUPLAN_MEMBER

const Fitted& fitted();

/// Replaces the constants that the JSON gives. scripts/fit-model uses this to try candidate values.
void override_fitted(const reports::Json& constants);

}  // namespace planner
