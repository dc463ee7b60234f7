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
  ScalePoint point{gpus, work.nodes, std::nullopt, 0,
                   setup.cards > kMaxCards || work.nodes > std::max(work.fabric().measured_nodes, 1)};
  const Fit fit = fit_of(work, setup);
  if (fit.fits != false) point.throughput = predict(work, setup, fit.parallel).throughput() * work.nodes;
  return point;
}

}  // namespace

Scaling scaling_of(const Work& work, const Setup& setup) {
  if (!work.is_training() || !setup.rates) return {};
  std::set<int> counts{setup.cards * work.nodes, kMaxGpus / setup.cards * setup.cards};
  for (int gpus = 1; gpus < setup.cards; gpus *= 2) counts.insert(gpus);
  for (int gpus = setup.cards; gpus <= kMaxGpus; gpus *= 2) counts.insert(gpus);
  Scaling scaling;
  double first_each = 0;
  int before = 0;
  for (const int gpus : counts) {
    ScalePoint& point = scaling.points.emplace_back(point_at(work, setup, gpus));
    if (!point.throughput) continue;
    if (first_each == 0) first_each = *point.throughput / gpus;
    point.efficiency = *point.throughput / gpus / first_each;
    if (!scaling.pays_until && point.efficiency < constants().least_efficiency) scaling.pays_until = before;
    before = gpus;
  }
  return scaling;
}

}  // namespace planner
