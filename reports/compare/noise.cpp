#include "reports/compare/noise.h"

#include <algorithm>
#include <cmath>

#include "reports/model/metrics.h"
#include "reports/support/thresholds.h"

namespace reports {
namespace {

enum class Bottleneck { gpu, cpu_cores, host_memory, disk };

Bottleneck bottleneck_of(const std::string& benchmark, const std::string& device) {
  const LimitedBy limit = metric_named(benchmark).limited_by;
  if (device == "disk" || limit == LimitedBy::disk) return Bottleneck::disk;
  if (limit == LimitedBy::host) return Bottleneck::host_memory;
  if (device_kind(device) == "gpu") return Bottleneck::gpu;
  if (limit == LimitedBy::compute) return Bottleneck::cpu_cores;
  return Bottleneck::host_memory;
}

/// A passed-through GPU belongs to one guest. Cores, memory and disks are shared with other guests.
double virtual_machine_noise(Bottleneck bottleneck) {
  switch (bottleneck) {
    case Bottleneck::cpu_cores:
      return threshold("noise_virtual_cores");
    case Bottleneck::host_memory:
      return threshold("noise_virtual_memory");
    case Bottleneck::disk:
      return threshold("noise_virtual_disk");
    case Bottleneck::gpu:
      break;
  }
  return 0;
}

double gap_that_separates_intervals(const ResultNoise& lower, const ResultNoise& higher) {
  return std::min(1 - (higher.interval.low / higher.value) / (lower.interval.high / lower.value), 1.0);
}

}  // namespace

ResultNoise noise_of(const Result& result, const Machine& machine) {
  const double value = result.value.value_or(1);
  ResultNoise noise{value, result.interval.value_or(Interval{value, value})};
  // An interval that does not contain the value is stale: someone edited the report.
  if (noise.interval.low > value || noise.interval.high < value)
    noise.interval = median_interval(result.samples).value_or(Interval{value, value});
  if (number_of(result.details, "runs") >= static_cast<double>(kSamplesForInterval)) return noise;
  if (result.samples.size() > 2) noise.deviation = robust_deviation(result.samples) / median(result.samples);
  noise.run_to_run = run_to_run_noise(result, machine);
  return noise;
}

double run_to_run_noise(const Result& result, const Machine& machine) {
  if (machine.virtual_machine != true) return 0;
  return virtual_machine_noise(bottleneck_of(result.benchmark, result.device));
}

double noise_floor(const std::string& benchmark, const std::string& device) {
  const Bottleneck bottleneck = bottleneck_of(benchmark, device);
  if (bottleneck == Bottleneck::gpu) return threshold("noise_gpu");
  if (bottleneck == Bottleneck::disk) return threshold("noise_disk");
  return threshold("noise_cpu");
}

bool intervals_overlap(const ResultNoise& first, const ResultNoise& second) {
  return first.interval.low <= second.interval.high && second.interval.low <= first.interval.high;
}

double min_significant_gap(const ResultNoise& first, const ResultNoise& second) {
  const double interval_gap = first.value < second.value ? gap_that_separates_intervals(first, second)
                                                         : gap_that_separates_intervals(second, first);
  // Consecutive samples drift together, so the median of a run is hardly more certain than a single sample.
  const double variance = first.deviation * first.deviation + second.deviation * second.deviation;
  const double drift = std::min(2 * std::sqrt(variance), 0.5);
  return std::max({drift, first.run_to_run, second.run_to_run, interval_gap});
}

}  // namespace reports
