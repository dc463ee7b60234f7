#pragma once

#include <cmath>

#include "planner/search/plan.h"
#include "reports/support/json.h"

// The JSON sections that several commands share.
namespace planner {

/// Rounds to four decimals, which hides floating-point noise.
inline double rounded(double value) { return std::abs(value) < 1e15 ? std::round(value * 1e4) / 1e4 : value; }

inline reports::Json rounded(const std::optional<double>& value) {
  if (!value) return nullptr;
  return rounded(*value);
}

/// The keys with which every command's JSON starts.
reports::Json json_header(const std::vector<reports::Finding>& findings, const std::vector<std::string>& assumptions);
reports::Json ram_json(const RamAdvice& ram);
reports::Json workload_json(const Workload& workload, const Estimate& estimate);
reports::Json cost_json(const CostComparison& cost, const Currency& currency);

/// Adds "scaling" for a training workload, and "cluster" if there are several machines or layouts to compare.
void add_scaling_json(const Workload& workload, const Estimate& estimate, const std::vector<ClusterLayout>& layouts,
                      reports::Json& json);

}  // namespace planner
