#pragma once

#include <string>
#include <vector>

#include "reports/compare/comparison.h"

// The gate behind `gpubench compare --fail-on-regression`. `max_loss` is a share of the baseline's speed.
namespace reports {

/// The cases that lost more than `max_loss` or no longer give a value, and the machines that lost a GPU.
std::vector<Regression> regressions_of(const Comparison& comparison, double max_loss);

struct GateResult {
  /// `fault` for a regression, and `not_tested` if one cannot be ruled out.
  Exit status = Exit::done;
  /// For `not_tested`: why, and what to do.
  std::string reason;
};

/// Passes only if every report could be compared with the baseline. `comparison.regressions` must be filled in.
GateResult regression_gate(const Comparison& comparison, double max_loss);

}  // namespace reports
