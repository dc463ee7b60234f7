#pragma once

#include <string>
#include <vector>

#include "planner/cost/cost.h"

namespace planner {

/// A row of the sensitivity analysis: the break-even with one input varied in favour of buying, and against it.
struct SensitivityRow {
  std::string what;
  BreakEven for_buying;
  BreakEven against_buying;
};

/// Varies each input in turn, and in the last row all together. `speed_spread` is the factor by which the predicted
/// cloud hours may be wrong.
std::vector<SensitivityRow> analyze_sensitivity(const Ownership& ownership, const Rent& rent,
                                                const ForecastSettings& forecast, double speed_spread);

}  // namespace planner
