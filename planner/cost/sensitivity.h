#pragma once

#include <string>
#include <vector>

#include "planner/cost/cost.h"

namespace planner {

/// The answer with one input off, first in favour of buying and then against it.
struct Doubt {
  std::string what;
  BreakEven for_buying;
  BreakEven against_buying;
};

/// The last one has every input off together. `speed_spread` is the factor by which the cloud's hours may be off.
std::vector<Doubt> doubts_of(const Ownership& ownership, const Rent& rent, const Outlook& outlook, double speed_spread);

}  // namespace planner
