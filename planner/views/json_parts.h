#pragma once

#include <cmath>

#include "planner/search/plan.h"
#include "reports/support/json.h"

// The sections that several commands' JSON shares.
namespace planner {

/// To four places, which hides the noise of binary fractions.
inline double tidy(double value) { return std::abs(value) < 1e15 ? std::round(value * 1e4) / 1e4 : value; }
inline reports::Json tidy(const std::optional<double>& value) {
  return value ? reports::Json(tidy(*value)) : reports::Json();
}

reports::Json json_heading(const std::vector<reports::Finding>& findings, const std::vector<std::string>& assumptions);
reports::Json ram_json(const RamAdvice& ram);
reports::Json workload_json(const Work& work, const Estimate& estimate);
/// Null for work that is no training.
reports::Json scaling_json(const Work& work, const Setup& setup);
reports::Json cluster_json(const Work& work, const Estimate& estimate, const std::vector<ClusterLayout>& layouts);
reports::Json cost_json(const Cost& cost, const Currency& currency);

}  // namespace planner
