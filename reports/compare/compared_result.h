#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "reports/compare/comparison.h"
#include "reports/compare/noise.h"

// What `Comparer` keeps of each result, and the two analyses that it runs on them.
namespace reports {

struct ComparedDevice {
  std::optional<std::string> uuid;
  std::optional<std::string> name;
  /// The same for devices that should be equally fast. Empty if unknown.
  std::string hardware;
};

struct ComparedResult {
  /// Index into `Comparison::machines`.
  int report = 0;
  std::string device;
  /// Null if the report does not describe the device.
  const ComparedDevice* identity = nullptr;
  /// Empty unless the result is usable.
  std::optional<double> value;
  ResultNoise noise;
  /// Why there is no value.
  Status status = Status::failed;
  std::string reason;
};

/// The results of one case, from all reports and devices.
using CaseResults = std::vector<ComparedResult>;

/// Fills the row's `entries` and `missing`.
void compare_with_baseline(const CaseResults& results, const std::vector<ComparedMachine>& machines,
                           ComparisonRow& row);

/// By report, device and benchmark: the lowest speed of any case, as a share of the median.
using OutlierShares = std::map<std::tuple<int, std::string, std::string>, double>;

/// Fills the row's `spreads`, and records the devices that are much slower than others of their model.
void compare_with_fleet(const CaseResults& results, ComparisonRow& row, OutlierShares& outliers);

}  // namespace reports
