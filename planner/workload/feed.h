#pragma once

#include <optional>

#include "planner/workload/work.h"

// The input pipeline: reading from disk, preprocessing on the CPU, and copying to the GPU.
namespace planner {

/// The data loader's costs for one 224 x 224 image, from `gpubench pipeline`.
struct MeasuredLoader {
  std::optional<double> decode_core_s;
  std::optional<double> prepared_core_s;
  /// The size of the user's own files.
  std::optional<double> jpeg_bytes;
};

/// The host's side of the input pipeline. An unknown disk or CPU is assumed to keep up.
struct Host {
  std::optional<double> disk_rate;
  std::optional<double> cores;
  MeasuredLoader loader;
};

/// What the input pipeline must deliver for one step.
struct Demand {
  /// For all cards together.
  double disk_bytes = 0;
  double core_seconds = 0;
  /// For each card.
  double copy_bytes = 0;
};

/// Seconds that each stage takes for one step.
struct Feeding {
  double disk = 0;
  double cpu = 0;
  double copy = 0;

  /// How long the GPU waits for input in a step of this length.
  double wait(double step_seconds, bool prefetch) const;
};

/// Each replica of the model takes its own batch.
Demand demand_of(const Work& work, int replicas, const MeasuredLoader& loader = {});

Feeding feeding_of(const Demand& demand, const Host& host, double copy_rate);

}  // namespace planner
