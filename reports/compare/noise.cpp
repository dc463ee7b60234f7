#include "reports/compare/noise.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "reports/model/metrics.h"
#include "reports/support/thresholds.h"

namespace reports {
namespace {

enum class Bound { gpu, cores, memory, disk };

Bound bound_of(const std::string& benchmark, const std::string& device) {
  const LimitedBy limit = metric_named(benchmark).limited_by;
  if (device == "disk" || limit == LimitedBy::disk) return Bound::disk;
  if (limit == LimitedBy::host) return Bound::memory;
  if (device_kind(device) == "gpu") return Bound::gpu;
  return limit == LimitedBy::compute ? Bound::cores : Bound::memory;
}

/// A card that is passed through belongs to its guest. Cores, memory and disks are shared with other guests.
double between_virtual_runs(Bound bound) {
  if (bound == Bound::gpu) return 0;
  return threshold(bound == Bound::cores    ? "noise_virtual_cores"
                   : bound == Bound::memory ? "noise_virtual_memory"
                                            : "noise_virtual_disk");
}

}  // namespace

Scatter scatter_of(const Result& result, const Machine& machine) {
  const double value = result.value.value_or(1);
  Scatter scatter{value, result.interval.value_or(Interval{value, value})};
  // An interval that misses its value was left behind by an edit.
  if (scatter.range.low > value || scatter.range.high < value)
    scatter.range = median_interval(result.samples).value_or(Interval{value, value});
  if (number_of(result.details, "runs") >= static_cast<double>(kEnoughSamples)) return scatter;
  if (result.samples.size() > 2) scatter.deviation = robust_deviation(result.samples) / median(result.samples);
  if (machine.virtual_machine == true)
    scatter.between_runs = between_virtual_runs(bound_of(result.benchmark, result.device));
  return scatter;
}

double noise_floor(const std::string& benchmark, const std::string& device) {
  const Bound bound = bound_of(benchmark, device);
  return threshold(bound == Bound::gpu ? "noise_gpu" : bound == Bound::disk ? "noise_disk" : "noise_cpu");
}

bool ranges_overlap(const Scatter& first, const Scatter& second) {
  return first.range.low <= second.range.high && second.range.low <= first.range.high;
}

double least_gap(const Scatter& first, const Scatter& second) {
  const auto& [lower, higher] = first.value < second.value ? std::tie(first, second) : std::tie(second, first);
  const double to_part_ranges = 1 - (higher.range.low / higher.value) / (lower.range.high / lower.value);
  // Samples that follow each other drift together, so a run's median is hardly surer than one of them.
  const double to_clear_drift = std::min(2 * std::hypot(first.deviation, second.deviation), 0.5);
  return std::max({to_clear_drift, first.between_runs, second.between_runs, std::min(to_part_ranges, 1.0)});
}

}  // namespace reports
