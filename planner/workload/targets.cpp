#include "planner/workload/targets.h"

#include <algorithm>
#include <cmath>

namespace planner {

std::optional<double> job_seconds(const Workload& workload, double throughput) {
  if (!workload.targets.job_tokens) return std::nullopt;
  // An encoder's throughput is in sequences.
  const double tokens_per_item = workload.architecture.is_decoder() ? 1 : workload.context;
  return *workload.targets.job_tokens / (throughput * tokens_per_item * workload.nodes);
}

Workload without_targets(Workload workload) {
  workload.targets = {.job_tokens = workload.targets.job_tokens};
  return workload;
}

double attainment(const Workload& workload, double throughput, const std::optional<Latency>& latency) {
  const Targets& targets = workload.targets;
  double lowest = INFINITY;
  if (targets.deadline_s) lowest = *targets.deadline_s / job_seconds(workload, throughput).value_or(0);
  if (!latency) return lowest;
  if (targets.first_token_s) lowest = std::min(lowest, *targets.first_token_s / latency->first_token_s);
  if (targets.user_speed) lowest = std::min(lowest, latency->user_speed().value_or(0) / *targets.user_speed);
  return lowest;
}

double attainment(const Workload& workload, const MachineModel& machine_model, const MemoryFit& fit,
                  double throughput) {
  if (!workload.targets.limit_latency()) return attainment(workload, throughput, std::nullopt);
  // With no prompts and no queue the users share the throughput evenly, which saves a second prediction.
  if (!workload.targets.first_token_s && workload.prompt == 0 && !fit.running_users)
    return throughput / workload.users / workload.targets.user_speed.value_or(1);
  return attainment(workload, throughput, predict_latency(workload, machine_model, fit));
}

}  // namespace planner
