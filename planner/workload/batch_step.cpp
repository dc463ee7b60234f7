#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/workload/fitted.h"
#include "planner/workload/footprint.h"
#include "planner/workload/same_digits.h"
#include "planner/workload/step.h"

namespace planner {
namespace {

/// The matmul work of a step, counted in forward passes.
double weight_passes(const Workload& workload) {
  if (!workload.is_training()) return 1;
  double passes = 2;                              // The forward pass, and the gradients of the inputs.
  if (workload.task == Task::train) passes += 1;  // The gradients of the weights.
  if (workload.checkpointing) passes += 1;        // Recomputing the forward pass.
  return passes;
}

/// The attention work of a step, counted in forward passes.
double attention_passes(const Workload& workload) {
  if (!workload.is_training()) return 1;
  double passes = 3;
  if (workload.flash_attention) passes += 0.5;  // It recomputes the scores in the backward pass.
  if (workload.checkpointing) passes += 1;
  return passes;
}

double convolution_seconds(const Workload& workload, const CardRates& card) {
  // By default PyTorch runs fp32 convolutions in TF32, though not fp32 matmuls.
  const double rate = card.gemm(workload.is_32_bit() ? Precision::tf32 : workload.precision);
  return workload.batch * workload.architecture.image_flop * weight_passes(workload) * fitted().conv_compute / rate;
}

double transformer_seconds(const Workload& workload, const CardRates& card) {
  const ModelArchitecture& model = workload.architecture;
  double matmul_rate = card.gemm(workload.precision);
  double attention_rate = matmul_rate;
  if (!workload.is_32_bit()) {
    attention_rate = card.half;
    // LoRA dequantises the base weights to 16 bits before it multiplies.
    if (workload.trains_adapter()) matmul_rate = card.half;
  }
  const double tokens = static_cast<double>(workload.batch) * workload.context;
  double body = model.parameters_read(1);
  if (model.is_mixture_of_experts()) body *= tile_waste(tokens * model.active_share);
  const double matmul_flop = 2 * tokens * (body + model.head_parameters) * weight_passes(workload);
  const double attention_flop = workload.batch * model.attention_flop(workload.context) * attention_passes(workload);
  return (matmul_flop / matmul_rate + attention_flop / attention_rate) * fitted().transformer_compute;
}

double compute_seconds(const Workload& workload, const CardRates& card) {
  if (workload.architecture.is_convolutional()) return convolution_seconds(workload, card);
  return transformer_seconds(workload, card);
}

/// The bytes that a training step moves for each byte of activations that it saves.
double traffic_factor(const Workload& workload) {
  const Fitted& fit = fitted();
  if (workload.architecture.is_convolutional()) {
    if (workload.is_32_bit()) return fit.conv_traffic * fit.conv_fp32_traffic;
    return fit.conv_traffic;
  }
  if (workload.stack == SoftwareStack::torchtune) return fit.compiled_traffic;
  if (workload.trains_adapter()) return fit.peft_traffic;
  return fit.encoder_traffic;
}

/// For one item, before `traffic_factor`. A forward pass is a third of a training step.
double activation_bytes(const Workload& workload) {
  double bytes = saved_activation_bytes(workload);
  if (!workload.is_training()) return bytes * (1.0 / 3);
  if (workload.checkpointing) bytes *= 4.0 / 3;
  const double logits = workload.context * workload.architecture.vocabulary() * workload.bytes_per_value();
  return bytes + logits;
}

double memory_seconds(const Workload& workload, const CardRates& card) {
  const Fitted& fit = fitted();
  const ModelArchitecture& model = workload.architecture;
  double bytes = workload.batch * activation_bytes(workload) * traffic_factor(workload);
  bytes += weight_bytes(workload) * weight_passes(workload);
  if (workload.is_training() && workload.weight_bits().body < 16)
    bytes += model.body_parameters() * fit.unpack_bytes * weight_passes(workload);
  // Memory bandwidth and the SMs both limit element-wise kernels.
  const double bytes_per_cycle = model.is_convolutional() ? fit.conv_bytes_per_cycle : fit.bytes_per_cycle;
  return bytes * smooth_max(1 / card.memory, 1 / (bytes_per_cycle * card.cycles));
}

/// The host's time to launch the kernels of a step.
double launch_seconds(const Workload& workload) {
  const bool uses_peft = workload.stack == SoftwareStack::transformers && workload.architecture.is_decoder();
  const double per_layer = uses_peft ? fitted().peft_layer_s : constants().pytorch_layer_s;
  const double training_step = workload.architecture.layers * per_layer;
  if (workload.is_training()) return training_step;
  return training_step * (1.0 / 3);
}

double gradient_bytes(const Workload& workload) { return workload.trained_parameters() * workload.bytes_per_value(); }

/// The part of DDP's gradient all-reduce that the backward pass does not hide, for one batch.
double ddp_seconds(const Workload& workload, double allreduce_seconds, int ranks) {
  // On any link, gradients are packed into buckets and the ranks wait for the last one.
  const double sync_seconds = gradient_bytes(workload) / 1e9 * std::log2(ranks) * fitted().sync_s_per_gb;
  return (allreduce_seconds * fitted().exchange_exposed + sync_seconds) / workload.accumulation;
}

/// The size of an all-reduce that moves as much as an FSDP step. An all-gather or a reduce-scatter moves half as much.
double fsdp_bytes(const Workload& workload) {
  const double gathers = workload.checkpointing ? 2 : 1.5;
  return (gathers * weight_bytes(workload) + gradient_bytes(workload)) / 2;
}

/// The activations that one layer passes to the next, for a batch.
double layer_output_bytes(const Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  if (model.is_convolutional()) return workload.batch * saved_activation_bytes(workload) / model.layers / 4;
  return static_cast<double>(workload.batch) * workload.context * model.hidden * workload.bytes_per_value();
}

/// Activations cross each stage boundary through host memory, which takes two copies. Their gradients come back.
double pipeline_seconds(const Workload& workload, const GpuGroup& cards) {
  const double directions = workload.is_training() ? 2 : 1;
  return (cards.count - 1) * directions * 2 * layer_output_bytes(workload) / cards.link.copy_rate();
}

/// Each layer needs two all-reduces in each pass.
double tensor_parallel_seconds(const Workload& workload, const GpuGroup& cards) {
  if (cards.count < 2) return 0;
  double passes = 1;
  if (workload.is_training()) passes += 1;
  if (workload.checkpointing) passes += 1;
  const double one_allreduce = cards.link.allreduce_seconds(layer_output_bytes(workload), cards.count) +
                               cards.link.latency_s(fitted().allreduce_latency_s);
  return 2 * workload.architecture.layers * passes * one_allreduce;
}

/// Communication between the cards of one machine, for one batch.
double intra_node_seconds(const Workload& workload, const GpuGroup& cards) {
  switch (cards.parallel) {
    case Parallelism::data:
      return ddp_seconds(workload, cards.link.allreduce_seconds(gradient_bytes(workload), cards.count), cards.count);
    case Parallelism::sharded:
      return cards.link.allreduce_seconds(fsdp_bytes(workload), cards.count) * fitted().exchange_exposed;
    case Parallelism::layer:
      return pipeline_seconds(workload, cards);
    case Parallelism::tensor:
      break;
  }
  return tensor_parallel_seconds(workload, cards);
}

/// Communication between the machines, after each has reduced over its own cards.
double inter_node_seconds(const Workload& workload, const GpuGroup& cards) {
  if (workload.nodes == 1) return 0;
  const NetworkFabric& fabric = workload.fabric();
  if (cards.parallel == Parallelism::sharded)
    return fabric.allreduce_seconds(fsdp_bytes(workload), workload.nodes) * fitted().exchange_exposed;
  return ddp_seconds(workload, fabric.allreduce_seconds(gradient_bytes(workload), workload.nodes), workload.nodes);
}

/// Each card fetches its weights for both passes and sends back its gradients, and the CPU runs the optimizer.
double offload_seconds(const Workload& workload, const GpuGroup& cards) {
  double copied_bytes = 2 * weight_bytes(workload) + gradient_bytes(workload);
  if (cards.parallel == Parallelism::sharded || cards.parallel == Parallelism::tensor) copied_bytes /= cards.count;
  double updates = workload.trained_parameters();
  if (cards.parallel == Parallelism::data) updates *= cards.count;
  return copied_bytes / cards.link.copy_rate() + updates / constants().cpu_updates_per_s / workload.accumulation;
}

/// The optimizer step on the GPU, which is limited by memory bandwidth.
double optimizer_seconds(const Workload& workload, const GpuGroup& cards) {
  double parameters = workload.trained_parameters();
  if (cards.parallel == Parallelism::sharded) parameters /= cards.count * workload.nodes;
  if (cards.parallel == Parallelism::tensor) parameters /= cards.count;
  double bytes = parameters * fitted().update_bytes;
  if (workload.is_32_bit()) bytes *= fitted().fp32_update;
  return bytes / cards.rates.memory / workload.accumulation;
}

/// In the workload's unit: tokens for a decoder, and otherwise items.
double items_per_step(const Workload& workload, const GpuGroup& cards) {
  double items = workload.batch;
  if (is_data_parallel(cards.parallel)) items *= cards.count;
  if (workload.architecture.is_decoder()) items *= workload.context;
  return items;
}

}  // namespace

double tile_waste(double rows) {
  const double tile = constants().tile_rows;
  return std::max(1.0, (1 + tile / std::max(rows, 1.0)) / (1 + tile / constants().llama_chunk_tokens));
}

StepTimes batch_step(const Workload& workload, const GpuGroup& cards) {
  StepTimes step{.compute = compute_seconds(workload, cards.rates),
                 .memory = memory_seconds(workload, cards.rates),
                 .items = items_per_step(workload, cards)};
  // Pipeline stages take turns, so only tensor parallelism shortens a batch.
  if (cards.parallel == Parallelism::tensor) {
    step.compute /= cards.count;
    step.memory /= cards.count;
  }
  if (workload.offload) {
    step.communication = offload_seconds(workload, cards);
  } else {
    step.memory += optimizer_seconds(workload, cards);
  }
  // The host queues kernels while the card runs earlier ones.
  step.overhead = std::max(0.0, launch_seconds(workload) - step.compute - step.memory);
  step.communication += intra_node_seconds(workload, cards) + inter_node_seconds(workload, cards);
  return step;
}

}  // namespace planner
