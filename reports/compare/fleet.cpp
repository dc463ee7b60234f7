#include <algorithm>
#include <string_view>

#include "reports/compare/compared_result.h"
#include "reports/model/metrics.h"
#include "reports/support/thresholds.h"

namespace reports {
namespace {

/// Usable results of one case on devices of one model.
using SameModel = std::vector<const ComparedResult*>;

/// Kernel launches and file loads run on a GPU, but measure the host as much.
bool measures_the_gpu(const std::string& benchmark, const std::string& device) {
  const LimitedBy limit = metric_named(benchmark).limited_by;
  return device_kind(device) == "gpu" && limit != LimitedBy::host && limit != LimitedBy::disk;
}

void find_outliers(const ComparisonRow& row, const SameModel& results, OutlierShares& outliers) {
  // The paths between pairs of devices differ by design.
  if (row.params.contains("peer")) return;
  // Hosts of one model vary more than GPUs do, so they need a larger sample and get a wider tolerance.
  const bool on_gpu = measures_the_gpu(row.benchmark, results.front()->device);
  const size_t min_devices = on_gpu ? 3 : 2 * kMaxSideBySide + 1;
  const char* tolerance = on_gpu ? "outlier_share" : "outlier_share_host";
  if (results.size() < min_devices) return;

  std::vector<double> speeds;
  speeds.reserve(results.size());
  for (const ComparedResult* result : results) speeds.push_back(speed_of(result->value.value_or(1), row.unit));
  const double median_speed = median(speeds);
  const double max_gap =
      std::max(median_speed * threshold(tolerance), robust_deviation(speeds) * threshold("outlier_deviations"));
  for (size_t i = 0; i < results.size(); ++i) {
    if (median_speed - speeds[i] <= max_gap) continue;
    double& lowest = outliers.try_emplace({results[i]->report, results[i]->device, row.benchmark}, 1).first->second;
    lowest = std::min(lowest, speeds[i] / median_speed);
  }
}

FleetSpread spread_of(std::string_view hardware, const SameModel& results) {
  std::vector<double> values;
  values.reserve(results.size());
  for (const ComparedResult* result : results) values.push_back(result->value.value_or(0));
  std::ranges::sort(values);
  return {.hardware = std::string(hardware),
          .count = static_cast<int>(values.size()),
          .min = values.front(),
          .median = median(values),
          .max = values.back(),
          .values = values};
}

}  // namespace

void compare_with_fleet(const CaseResults& results, ComparisonRow& row, OutlierShares& outliers) {
  std::map<std::string_view, SameModel> by_hardware;
  for (const ComparedResult& result : results) {
    if (result.value && result.identity != nullptr && !result.identity->hardware.empty())
      by_hardware[result.identity->hardware].push_back(&result);
  }
  for (const auto& [hardware, same_model] : by_hardware) {
    row.spreads.push_back(spread_of(hardware, same_model));
    find_outliers(row, same_model, outliers);
  }
}

}  // namespace reports
