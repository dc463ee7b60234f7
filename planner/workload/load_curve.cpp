#include "planner/workload/load_curve.h"

#include <set>

namespace planner {
namespace {

constexpr int kMostUsers = 512;
/// These are enough to show that throughput stays flat while the queue grows.
constexpr int kPointsWithQueue = 2;

}  // namespace

std::vector<LoadPoint> load_curve(Workload workload, const Estimate& estimate) {
  if (workload.task != Task::generate || !estimate.prediction) return {};
  const MachineModel& machine = estimate.machine_model;
  const int asked = workload.users;
  std::set<int> counts{asked};
  for (int users = 1; users <= kMostUsers; users *= 2) counts.insert(users);
  workload.parallel = estimate.fit.parallel;
  std::vector<LoadPoint> points;
  int with_queue = 0;
  for (const int users : counts) {
    if (with_queue >= kPointsWithQueue && users != asked) continue;
    workload.users = users;
    const MemoryFit fit = fit_of(workload, machine);
    if (fit.fits == false && !fit.running_users) break;
    points.push_back({users, predict(workload, machine, fit).throughput(), predict_latency(workload, machine, fit)});
    if (points.back().latency.queue_s > 0) ++with_queue;
  }
  return points;
}

}  // namespace planner
