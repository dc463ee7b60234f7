#include "planner/workload/scaling.h"

#include <algorithm>
#include <set>

#include "planner/catalog/constants.h"

namespace planner {
namespace {

constexpr int kMaxGpus = 1024;

ScalePoint point_at(Work work, Setup setup, int gpus) {
  setup.cards = std::min(setup.cards, gpus);
  work.nodes = gpus / setup.cards;
  const bool beyond_measured_nodes = work.nodes > std::max(work.fabric().measured_nodes, 1);
  ScalePoint point{.gpus = gpus, .nodes = work.nodes, .extrapolated = setup.cards > kMaxCards || beyond_measured_nodes};
  const Fit fit = fit_of(work, setup);
  if (fit.fits != false) point.throughput = predict(work, setup, fit.parallel).throughput() * work.nodes;
  return point;
}

/// Powers of two within one machine, then of machines, plus the planned size and the largest one.
std::set<int> gpu_counts(int cards, int nodes) {
  std::set<int> counts{cards * nodes, kMaxGpus / cards * cards};
  for (int gpus = 1; gpus < cards; gpus *= 2) counts.insert(gpus);
  for (int gpus = cards; gpus <= kMaxGpus; gpus *= 2) counts.insert(gpus);
  return counts;
}

}  // namespace

Scaling scaling_of(const Work& work, const Setup& setup) {
  if (!work.is_training() || !setup.rates) return {};
  Scaling scaling;
  double baseline_per_gpu = 0;
  int previous_gpus = 0;
  for (const int gpus : gpu_counts(setup.cards, work.nodes)) {
    ScalePoint& point = scaling.points.emplace_back(point_at(work, setup, gpus));
    if (!point.throughput) continue;
    const double per_gpu = *point.throughput / gpus;
    if (baseline_per_gpu == 0) baseline_per_gpu = per_gpu;
    point.efficiency = per_gpu / baseline_per_gpu;
    if (!scaling.pays_until && point.efficiency < constants().least_efficiency) scaling.pays_until = previous_gpus;
    previous_gpus = gpus;
  }
  return scaling;
}

}  // namespace planner
