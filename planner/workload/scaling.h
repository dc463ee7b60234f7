#pragma once

#include <optional>
#include <vector>

#include "planner/workload/prediction.h"

namespace planner {

struct ScalePoint {
  int gpus = 1;
  int nodes = 1;
  /// For all cards together. Empty if the workload does not fit on this many.
  std::optional<double> throughput;
  /// Scaling efficiency: the throughput per card, relative to the smallest number of cards that fits.
  double efficiency = 0;
  /// Neither the published runs nor the report cover it.
  bool extrapolated = false;
};

struct Scaling {
  std::vector<ScalePoint> points;
  /// The last GPU count before the efficiency drops below `Constants::least_efficiency`. Empty if it never does.
  std::optional<int> max_efficient_gpus;
};

/// Weak scaling of training from 1 to 1,024 GPUs, on machines like this one. Inference gets no points.
Scaling scaling_of(const Workload& workload, const MachineModel& machine_model);

}  // namespace planner
