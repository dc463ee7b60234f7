#pragma once

#include <optional>

#include "planner/workload/prediction.h"

// Whether a machine is as fast as the user's targets ask.
namespace planner {

/// The time of the whole training job, from one machine's throughput. Empty without a job.
std::optional<double> job_seconds(const Workload& workload, double throughput);

/// The workload with no limit on its speed. The size of a job stays.
Workload without_targets(Workload workload);

/// The speed as a multiple of what the hardest target needs, so that 1 or more meets them all. It is infinite without a
/// target. `latency` may be empty unless a target limits it.
double attainment(const Workload& workload, double throughput, const std::optional<Latency>& latency);
/// The same, predicting the latency only if a target limits it.
double attainment(const Workload& workload, const MachineModel& machine_model, const MemoryFit& fit, double throughput);

}  // namespace planner
