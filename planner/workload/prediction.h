#pragma once

#include <optional>

#include "planner/workload/footprint.h"
#include "planner/workload/input_pipeline.h"
#include "planner/workload/step.h"

namespace planner {

/// The usable VRAM of the cards, in bytes.
struct VramCapacity {
  double smallest = 0;
  double mean = 0;

  /// A split by layer can give a larger card more layers. Every other split is limited by the smallest card.
  double per_card(Parallelism parallel) const { return parallel == Parallelism::layer ? mean : smallest; }
};

/// What the performance model needs to know about a machine.
struct MachineModel {
  int cards = 1;
  /// Unknown if a card is neither in the catalog nor measured.
  std::optional<CardRates> rates;
  /// The rates under the power cap, if there is one.
  std::optional<CardRates> capped;
  std::optional<VramCapacity> capacity;
  GpuLink link;
  /// The link that the cards would have in the best slots.
  GpuLink best_link;
  HostResources host;
  /// The fraction of speed lost to thermal throttling: the likely value, and its range.
  double slowdown = 0;
  double min_slowdown = 0;
  double max_slowdown = 0;
  /// Training steps that were measured on these cards.
  std::vector<MeasuredStep> steps;
};

/// How the workload is split over the cards, and whether it then fits in VRAM.
struct MemoryFit {
  Parallelism parallel = Parallelism::data;
  MemoryFootprint footprint;
  /// Empty if the cards' VRAM is unknown.
  std::optional<bool> fits;
  /// Usable VRAM on each card, in bytes.
  double available = 0;
};

struct Prediction {
  StepTimes step;
  InputDemand demand;
  InputTimes input_times;

  double throughput() const { return step.throughput(); }
};

struct Range {
  double low = 0;
  double high = 0;
};

/// Uses the workload's parallelism if it is set and valid. Otherwise picks the fastest one that fits, or if none fits,
/// the one that needs the least VRAM.
MemoryFit fit_of(const Workload& workload, const MachineModel& machine_model);

/// The measured training step that matches the workload, or null. fp16 and bf16 count as the same.
const MeasuredStep* measured_step(const Workload& workload, const MachineModel& machine_model);

/// The machine must have rates. A workload that does not fit in VRAM is predicted as if it did.
Prediction predict(const Workload& workload, const MachineModel& machine_model, Parallelism parallel);

/// "compute", "memory", "overhead", "exchange", "power_cap", "heat", "disk", "cpu" or "pcie".
const char* bottleneck_of(const Prediction& prediction);

/// Whether the performance model was validated against published runs of this kind.
bool is_validated(const Workload& workload, const MachineModel& machine_model, Parallelism parallel);

/// The uncertainty of a prediction.
Range throughput_range(const Workload& workload, const MachineModel& machine_model, Parallelism parallel);
Range memory_range(const MemoryFootprint& footprint);

}  // namespace planner
