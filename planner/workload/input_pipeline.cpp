#include "planner/workload/input_pipeline.h"

#include <algorithm>

#include "planner/catalog/constants.h"

namespace planner {
namespace {

/// Token ids are stored as int32 and sent as int64.
InputDemand text_demand(const Workload& workload, double items) {
  return {.disk_bytes = items * workload.item_bytes.value_or(4.0 * workload.context),
          .copy_bytes = 8.0 * workload.batch * workload.context};
}

/// Images are stored as JPEG files, or with one byte a value if preprocessed. Either way they reach the GPU in fp32.
InputDemand image_demand(const Workload& workload, double items, const MeasuredLoader& loader) {
  const double values = 3.0 * workload.architecture.image_size * workload.architecture.image_size;
  double file_bytes = values;
  double core_seconds = loader.prepared_core_s.value_or(constants().prepared_core_s);
  if (workload.preprocessing) {
    file_bytes = loader.jpeg_bytes.value_or(constants().jpeg_bytes);
    core_seconds = loader.decode_core_s.value_or(constants().decode_core_s);
  }
  return {.disk_bytes = items * workload.item_bytes.value_or(file_bytes),
          .core_seconds = items * core_seconds,
          .copy_bytes = workload.batch * values * 4};
}

}  // namespace

double InputTimes::wait(double step_seconds, bool prefetch) const {
  if (!prefetch) return disk + cpu + copy;
  // With prefetching, the stages overlap with each other and with the step.
  return std::max(0.0, std::max({disk, cpu, copy}) - step_seconds);
}

InputDemand input_demand_of(const Workload& workload, int replicas, const MeasuredLoader& loader) {
  if (!workload.reads_data_set()) return {};
  const double items = static_cast<double>(workload.batch) * replicas;
  if (workload.architecture.image_size == 0) return text_demand(workload, items);
  return image_demand(workload, items, loader);
}

InputTimes input_times_of(const InputDemand& demand, const HostResources& host, double copy_rate) {
  InputTimes seconds{.copy = demand.copy_bytes / copy_rate};
  if (host.disk_rate) seconds.disk = demand.disk_bytes / *host.disk_rate;
  if (host.cores) seconds.cpu = demand.core_seconds / *host.cores;
  return seconds;
}

}  // namespace planner
