#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/workload/fitted.h"
#include "planner/workload/footprint.h"
#include "planner/workload/step.h"

namespace planner {
namespace {

/// The matmul work of a step, counted in forward passes.
double weight_passes(const Work& work) {
  if (!work.is_training()) return 1;
  double passes = 2;                          // The forward pass, and the gradients of the inputs.
  if (work.task == Task::train) passes += 1;  // The gradients of the weights.
  if (work.checkpointing) passes += 1;        // Recomputing the forward pass.
  return passes;
}

/// The attention work of a step, counted in forward passes.
double attention_passes(const Work& work) {
  if (!work.is_training()) return 1;
  double passes = 3;
  if (work.flash_attention) passes += 0.5;  // It recomputes the scores in the backward pass.
  if (work.checkpointing) passes += 1;
  return passes;
}

double convolution_seconds(const Work& work, const CardRates& card) {
  // By default PyTorch runs fp32 convolutions in TF32, though not fp32 matmuls.
  const double rate = card.gemm(std::max(work.precision, Precision::tf32));
  return work.batch * work.network.image_flop * weight_passes(work) * fitted().conv_compute / rate;
}

double transformer_seconds(const Work& work, const CardRates& card) {
  const Network& model = work.network;
  double matmul_rate = card.gemm(work.precision);
  double attention_rate = matmul_rate;
  if (!work.is_32_bit()) {
    attention_rate = card.half;
    // LoRA dequantises the base weights to 16 bits before it multiplies.
    if (work.trains_adapter()) matmul_rate = card.half;
  }
  const double tokens = static_cast<double>(work.batch) * work.context;
  double body = model.touched_parameters(1);
  if (model.is_mixture_of_experts()) body *= tile_waste(tokens * model.active_share);
  const double matmul_flop = 2 * tokens * (body + model.head_parameters) * weight_passes(work);
  const double attention_flop = work.batch * model.attention_flop(work.context) * attention_passes(work);
  return (matmul_flop / matmul_rate + attention_flop / attention_rate) * fitted().transformer_compute;
}

double compute_seconds(const Work& work, const CardRates& card) {
  if (work.network.is_convolutional()) return convolution_seconds(work, card);
  return transformer_seconds(work, card);
}

/// The bytes that a training step moves for each byte of activations that it saves.
double traffic_factor(const Work& work) {
  const Fitted& fit = fitted();
  if (work.network.is_convolutional()) {
    if (work.is_32_bit()) return fit.conv_traffic * fit.conv_fp32_traffic;
    return fit.conv_traffic;
  }
  if (work.stack == Stack::torchtune) return fit.compiled_traffic;
  if (work.trains_adapter()) return fit.peft_traffic;
  return fit.encoder_traffic;
}

/// For one item, before `traffic_factor`. A forward pass is a third of a training step.
double activation_bytes(const Work& work) {
  double bytes = kept_bytes(work);
  if (!work.is_training()) return bytes * (1.0 / 3);
  if (work.checkpointing) bytes *= 4.0 / 3;
  const double logits = work.context * work.network.vocabulary() * work.width();
  return bytes + logits;
}

double memory_seconds(const Work& work, const CardRates& card) {
  const Fitted& fit = fitted();
  const Network& model = work.network;
  double bytes = work.batch * activation_bytes(work) * traffic_factor(work);
  bytes += weight_bytes(work) * weight_passes(work);
  if (work.is_training() && work.weight_bits().body < 16)
    bytes += model.body_parameters() * fit.unpack_bytes * weight_passes(work);
  // Memory bandwidth and the SMs both limit element-wise kernels. hypot is a smooth maximum of the two.
  const double bytes_per_cycle = model.is_convolutional() ? fit.conv_bytes_per_cycle : fit.bytes_per_cycle;
  return bytes * std::hypot(1 / card.memory, 1 / (bytes_per_cycle * card.cycles));
}

/// The host's time to launch the kernels of a step.
double launch_seconds(const Work& work) {
  const bool uses_peft = work.stack == Stack::transformers && work.network.is_decoder();
  const double per_layer = uses_peft ? fitted().peft_layer_s : constants().pytorch_layer_s;
  const double training_step = work.network.layers * per_layer;
  if (work.is_training()) return training_step;
  return training_step * (1.0 / 3);
}

double gradient_bytes(const Work& work) { return work.trained_parameters() * work.width(); }

/// The part of DDP's gradient all-reduce that the backward pass does not hide, for one batch.
double ddp_seconds(const Work& work, double allreduce_seconds, int ranks) {
  // On any link, gradients are packed into buckets and the ranks wait for the last one.
  const double sync_seconds = gradient_bytes(work) / 1e9 * std::log2(ranks) * fitted().sync_s_per_gb;
  return (allreduce_seconds * fitted().exchange_exposed + sync_seconds) / work.accumulation;
}

/// The size of an all-reduce that moves as much as an FSDP step. An all-gather or a reduce-scatter moves half as much.
double fsdp_bytes(const Work& work) {
  const double gathers = work.checkpointing ? 2 : 1.5;
  return (gathers * weight_bytes(work) + gradient_bytes(work)) / 2;
}

/// The activations that one layer passes to the next, for a batch.
double layer_output_bytes(const Work& work) {
  const Network& model = work.network;
  if (model.is_convolutional()) return work.batch * kept_bytes(work) / model.layers / 4;
  return static_cast<double>(work.batch) * work.context * model.hidden * work.width();
}

/// Activations cross each stage boundary through host memory, which takes two copies. Their gradients come back.
double pipeline_seconds(const Work& work, const Cards& cards) {
  const double directions = work.is_training() ? 2 : 1;
  return (cards.count - 1) * directions * 2 * layer_output_bytes(work) / cards.link.copy_rate();
}

/// Each layer needs two all-reduces in each pass.
double tensor_parallel_seconds(const Work& work, const Cards& cards) {
  if (cards.count < 2) return 0;
  double passes = 1;
  if (work.is_training()) passes += 1;
  if (work.checkpointing) passes += 1;
  const double one_allreduce = cards.link.allreduce_seconds(layer_output_bytes(work), cards.count) +
                               cards.link.latency_s(fitted().allreduce_latency_s);
  return 2 * work.network.layers * passes * one_allreduce;
}

/// Communication between the cards of one machine, for one batch.
double intra_node_seconds(const Work& work, const Cards& cards) {
  switch (cards.parallel) {
    case Parallel::data:
      return ddp_seconds(work, cards.link.allreduce_seconds(gradient_bytes(work), cards.count), cards.count);
    case Parallel::sharded:
      return cards.link.allreduce_seconds(fsdp_bytes(work), cards.count) * fitted().exchange_exposed;
    case Parallel::layer:
      return pipeline_seconds(work, cards);
    case Parallel::tensor:
      break;
  }
  return tensor_parallel_seconds(work, cards);
}

/// Communication between the machines, after each has reduced over its own cards.
double inter_node_seconds(const Work& work, const Cards& cards) {
  if (work.nodes == 1) return 0;
  const Fabric& fabric = work.fabric();
  if (cards.parallel == Parallel::sharded)
    return fabric.allreduce_seconds(fsdp_bytes(work), work.nodes) * fitted().exchange_exposed;
  return ddp_seconds(work, fabric.allreduce_seconds(gradient_bytes(work), work.nodes), work.nodes);
}

/// Each card fetches its weights for both passes and sends back its gradients, and the CPU runs the optimizer.
double offload_seconds(const Work& work, const Cards& cards) {
  double copied_bytes = 2 * weight_bytes(work) + gradient_bytes(work);
  if (cards.parallel == Parallel::sharded || cards.parallel == Parallel::tensor) copied_bytes /= cards.count;
  double updates = work.trained_parameters();
  if (cards.parallel == Parallel::data) updates *= cards.count;
  return copied_bytes / cards.link.copy_rate() + updates / constants().cpu_updates_per_s / work.accumulation;
}

/// The optimizer step on the GPU, which is limited by memory bandwidth.
double optimizer_seconds(const Work& work, const Cards& cards) {
  double parameters = work.trained_parameters();
  if (cards.parallel == Parallel::sharded) parameters /= cards.count * work.nodes;
  if (cards.parallel == Parallel::tensor) parameters /= cards.count;
  double bytes = parameters * fitted().update_bytes;
  if (work.is_32_bit()) bytes *= fitted().fp32_update;
  return bytes / cards.rates.memory / work.accumulation;
}

/// In the workload's unit: tokens for a decoder, and otherwise items.
double items_per_step(const Work& work, const Cards& cards) {
  double items = work.batch;
  if (is_data_parallel(cards.parallel)) items *= cards.count;
  if (work.network.is_decoder()) items *= work.context;
  return items;
}

}  // namespace

double tile_waste(double rows) {
  const double tile = constants().tile_rows;
  return std::max(1.0, (1 + tile / std::max(rows, 1.0)) / (1 + tile / constants().llama_chunk_tokens));
}

Step batch_step(const Work& work, const Cards& cards) {
  Step step{.compute = compute_seconds(work, cards.rates),
            .memory = memory_seconds(work, cards.rates),
            .items = items_per_step(work, cards)};
  // Pipeline stages take turns, so only tensor parallelism shortens a batch.
  if (cards.parallel == Parallel::tensor) {
    step.compute /= cards.count;
    step.memory /= cards.count;
  }
  if (work.offload) {
    step.exchange = offload_seconds(work, cards);
  } else {
    step.memory += optimizer_seconds(work, cards);
  }
  // The host queues kernels while the card runs earlier ones.
  step.overhead = std::max(0.0, launch_seconds(work) - step.compute - step.memory);
  step.exchange += intra_node_seconds(work, cards) + inter_node_seconds(work, cards);
  return step;
}

}  // namespace planner
