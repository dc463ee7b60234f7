#pragma once

#include <cmath>

#include "planner/search/plan.h"
#include "reports/support/json.h"

// The JSON sections that several commands share.
namespace planner {

/// Rounds to four decimals, which hides floating-point noise. A small value, such as clips a second, keeps eight.
inline double rounded(double value) {
  const double scale = std::abs(value) < 0.1 ? 1e8 : 1e4;
  return std::abs(value) < 1e15 ? std::round(value * scale) / scale : value;
}

inline reports::Json rounded(const std::optional<double>& value) {
  if (!value) return nullptr;
  return rounded(*value);
}

/// The keys with which every command's JSON starts.
reports::Json json_header(const std::vector<reports::Finding>& findings, const std::vector<std::string>& assumptions);
reports::Json ram_json(const RamAdvice& ram);
reports::Json workload_json(const Workload& workload, const Estimate& estimate);
reports::Json load_curve_json(const Workload& workload, const Estimate& estimate);
reports::Json jobs_json(const std::vector<CommonJob>& jobs);
reports::Json cost_json(const CostComparison& cost, const Currency& currency);

/// Adds "scaling" for a training workload, and "cluster" if there are several machines or layouts to compare.
void add_scaling_json(const Workload& workload, const Estimate& estimate, const std::vector<ClusterLayout>& layouts,
                      reports::Json& json);

}  // namespace planner
