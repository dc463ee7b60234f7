#pragma once

#include <optional>

#include "planner/workload/workload.h"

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
struct HostResources {
  std::optional<double> disk_rate;
  std::optional<double> cores;
  MeasuredLoader loader;
};

/// What the input pipeline must deliver for one step.
struct InputDemand {
  /// For all cards together.
  double disk_bytes = 0;
  double core_seconds = 0;
  /// For each card.
  double copy_bytes = 0;
};

/// Seconds that each stage takes for one step.
struct InputTimes {
  double disk = 0;
  double cpu = 0;
  double copy = 0;

  /// How long the GPU waits for input in a step of this length.
  double wait(double step_seconds, bool prefetch) const;
};

/// Each replica of the model takes its own batch.
InputDemand input_demand_of(const Workload& workload, int replicas, const MeasuredLoader& loader = {});

InputTimes input_times_of(const InputDemand& demand, const HostResources& host, double copy_rate);

}  // namespace planner
