#pragma once

#include "planner/workload/link.h"
#include "planner/workload/rates.h"

namespace planner {

/// The time of one step in seconds, by cause. A step is one batch, one prompt for every user, or one token for each.
struct StepTimes {
  double compute = 0;
  double memory = 0;
  /// Kernel launches and other fixed costs that the card waits for.
  double overhead = 0;
  /// Communication between GPUs and between machines, and with the host when offloading.
  double communication = 0;
  /// Time lost to the power cap, to thermal throttling, and to waiting for input.
  double power_cap = 0;
  double heat = 0;
  double input = 0;
  /// The items or tokens that all cards together finish in the step.
  double items = 0;

  double seconds() const { return compute + memory + overhead + communication + power_cap + heat + input; }
  double throughput() const { return items / seconds(); }
};

/// The GPUs of one machine, and how the workload is split over them.
struct GpuGroup {
  CardRates rates;
  int count = 1;
  GpuLink link;
  Parallelism parallel = Parallelism::data;
};

/// Training, and the forward pass of a model that has no KV cache.
StepTimes batch_step(const Workload& workload, const GpuGroup& cards);

/// A decoder's prefill or generation.
StepTimes serving_step(const Workload& workload, const GpuGroup& cards);

/// The factor by which a matmul slows down when it has too few rows to fill its tiles, as for an expert or a short
/// prompt.
double tile_waste(double rows);

}  // namespace planner
