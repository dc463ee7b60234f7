#pragma once

#include <memory>
#include <optional>
#include <string>

#include "planner/search/relaxations.h"
#include "planner/search/search.h"

namespace planner {

/// What the user asked for, and its search space, which has no feasible build.
struct InfeasibleRequest {
  const SearchSpace& space;
  const Requirements& requirements;
  const OperatingConditions& conditions;
  const Catalog& catalog;

  bool is_feasible_with(const Requirements& other) const {
    return search(CatalogOptions(other, catalog).space, conditions, kCheapestFeasible).has_value();
  }
};

/// A relaxation that makes a build feasible.
struct Way {
  Relaxation relaxed;
  /// The budget or the lower targets that it also takes. Each flag has a space before it.
  std::string further_flags;
  std::unique_ptr<CatalogOptions> options;
  /// Points into the options.
  Candidate found;
};

/// The first that helps under `conditions`, which are the request's without its budget, and perhaps without its
/// targets.
std::optional<Way> smallest_change(const InfeasibleRequest& request, const OperatingConditions& conditions);

/// Such as "--circuit 120v20a --budget 9000, with each card capped at 300 W".
std::string describe_change(const Way& way);

}  // namespace planner
