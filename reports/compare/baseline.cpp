#include <algorithm>
#include <cmath>

#include "reports/compare/compared_result.h"
#include "reports/support/thresholds.h"

namespace reports {
namespace {

/// Finds the baseline report's counterpart of a result. It prefers the same physical GPU, then the same model and
/// device id, then the same model, then the same device id, and otherwise takes the first.
class BaselineIndex {
 public:
  explicit BaselineIndex(const CaseResults& results) {
    for (const ComparedResult& result : results) {
      if (result.report != kBaselineReport || !result.value) continue;
      for (const Key& key : keys_of(result)) results_.try_emplace(key, &result);
    }
  }

  const ComparedResult* find(const ComparedResult& result) const {
    if (result.report == kBaselineReport) return &result;
    for (const Key& key : keys_of(result)) {
      if (const auto found = results_.find(key); found != results_.end()) return found->second;
    }
    return nullptr;
  }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;  // UUID, model, device id

  static std::vector<Key> keys_of(const ComparedResult& result) {
    std::vector<Key> keys;
    const std::string& id = result.device;
    if (const ComparedDevice* gpu = result.identity) {
      if (gpu->uuid) keys.insert(keys.end(), {{*gpu->uuid, "", id}, {*gpu->uuid, "", ""}});
      if (gpu->name) keys.insert(keys.end(), {{"", *gpu->name, id}, {"", *gpu->name, ""}});
    }
    keys.insert(keys.end(), {{"", "", id}, {"", "", ""}});
    return keys;
  }

  std::map<Key, const ComparedResult*> results_;
};

Change classify(double gain, double floor) {
  if (std::abs(gain) <= floor + kShareTolerance) return Change::same;
  if (gain > 0) return Change::faster;
  return Change::slower;
}

void measure_change(const ComparedResult& baseline, const ComparedResult& result, const std::string& unit, double floor,
                    ComparisonEntry& entry) {
  const double ratio = entry.value / baseline.value.value_or(1);
  const double min_gap = min_significant_gap(baseline.noise, result.noise);
  const bool is_significant = 1 - std::min(ratio, 1 / ratio) > min_gap;
  double apparent_gain = 0;
  if (!intervals_overlap(baseline.noise, result.noise)) apparent_gain = speed_of(ratio, unit) - 1;
  const double significant_gain = is_significant ? apparent_gain : 0;

  entry.ratio = ratio;
  entry.change = classify(significant_gain, floor);
  entry.baseline_device = baseline.device;
  entry.significant_loss = -significant_gain;
  entry.apparent_loss = -apparent_gain;
  if (result.report == kBaselineReport) return;
  entry.resolution = std::round(std::max(min_gap, floor) * 1000) / 1000;
  entry.too_noisy = entry.change == Change::same && entry.resolution > threshold("too_noisy_share");
}

}  // namespace

void compare_with_baseline(const CaseResults& results, const std::vector<ComparedMachine>& machines,
                           ComparisonRow& row) {
  const BaselineIndex baselines(results);
  const double floor = noise_floor(row.benchmark, results.front().device);
  for (const ComparedResult& result : results) {
    const std::string& machine = machines[static_cast<size_t>(result.report)].machine;
    const ComparedResult* baseline = baselines.find(result);
    if (!result.value) {
      row.missing.push_back({.report = result.report,
                             .machine = machine,
                             .device = result.device,
                             .status = result.status,
                             .reason = result.reason,
                             .baseline_has_value = baseline != nullptr && result.report != kBaselineReport});
      continue;
    }
    row.entries.push_back({result.report, machine, result.device, *result.value});
    if (baseline != nullptr) measure_change(*baseline, result, row.unit, floor, row.entries.back());
  }
}

}  // namespace reports
