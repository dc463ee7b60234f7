#include "planner/workload/feed.h"

#include <algorithm>

#include "planner/catalog/constants.h"

namespace planner {
namespace {

/// Token ids are stored as int32 and sent as int64.
Demand text_demand(const Work& work, double items) {
  return {.disk_bytes = items * work.item_bytes.value_or(4.0 * work.context),
          .copy_bytes = 8.0 * work.batch * work.context};
}

/// Images are stored as JPEG files, or with one byte a value if preprocessed. Either way they reach the GPU in fp32.
Demand image_demand(const Work& work, double items, const MeasuredLoader& loader) {
  const double values = 3.0 * work.network.image_size * work.network.image_size;
  double file_bytes = values;
  double core_seconds = loader.prepared_core_s.value_or(constants().prepared_core_s);
  if (work.preprocessing) {
    file_bytes = loader.jpeg_bytes.value_or(constants().jpeg_bytes);
    core_seconds = loader.decode_core_s.value_or(constants().decode_core_s);
  }
  return {.disk_bytes = items * work.item_bytes.value_or(file_bytes),
          .core_seconds = items * core_seconds,
          .copy_bytes = work.batch * values * 4};
}

}  // namespace

double Feeding::wait(double step_seconds, bool prefetch) const {
  if (!prefetch) return disk + cpu + copy;
  // With prefetching, the stages overlap with each other and with the step.
  return std::max(0.0, std::max({disk, cpu, copy}) - step_seconds);
}

Demand demand_of(const Work& work, int replicas, const MeasuredLoader& loader) {
  if (work.is_serving()) return {};
  const double items = static_cast<double>(work.batch) * replicas;
  if (work.network.image_size == 0) return text_demand(work, items);
  return image_demand(work, items, loader);
}

Feeding feeding_of(const Demand& demand, const Host& host, double copy_rate) {
  Feeding seconds{.copy = demand.copy_bytes / copy_rate};
  if (host.disk_rate) seconds.disk = demand.disk_bytes / *host.disk_rate;
  if (host.cores) seconds.cpu = demand.core_seconds / *host.cores;
  return seconds;
}

}  // namespace planner
