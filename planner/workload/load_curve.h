#pragma once

#include <vector>

#include "planner/workload/estimate.h"

namespace planner {

/// A language model's generation for one number of users.
struct LoadPoint {
  int users = 1;
  double throughput = 0;
  Latency latency;
};

/// Latency and throughput as the users double, with the same engine and split. It ends soon after the KV cache is full,
/// or where the engine no longer starts. Empty unless the task is generation and the speed is known.
std::vector<LoadPoint> load_curve(Workload workload, const Estimate& estimate);

}  // namespace planner
