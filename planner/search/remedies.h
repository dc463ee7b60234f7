#pragma once

#include <string>
#include <vector>

#include "planner/catalog/catalog.h"
#include "planner/hardware/build.h"

namespace planner {

struct Remedied {
  Build build;
  /// One sentence or two for each change. Empty if there is nothing to mend, or no verified part mends it.
  std::vector<std::string> changes;
};

/// The fewest changes, and of those the cheapest, that remove the build's errors, and its warnings if they can: a power
/// cap, and verified parts in place of those at fault. The cards stay, and no part is added that the build does not
/// need for this.
Remedied apply_remedies(const Build& build, const OperatingConditions& conditions, const Catalog& catalog);

}  // namespace planner
