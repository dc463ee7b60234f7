#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/search/options.h"

namespace planner {

/// The user's request with one constraint loosened.
struct Relaxation {
  /// The code of the finding to report if this change makes a build feasible.
  std::string code;
  /// For the message, such as "the RAM size" and "no --ram".
  std::string constraint;
  std::string change;
  Requirements requirements;
  OperatingConditions conditions;
  /// The kind of part that is no longer pinned, if any.
  std::optional<Kind> unpinned;
};

/// Those that can be installed where this one is, the easiest first.
std::vector<Circuit> stronger_circuits(const Circuit& circuit);

/// Every relaxation to try, from the smallest change to the largest. `space` is that of the unchanged request.
std::vector<Relaxation> relaxations(const SearchSpace& space, const Requirements& requirements,
                                    const OperatingConditions& conditions, const Catalog& catalog);

}  // namespace planner
