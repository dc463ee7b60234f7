#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/part.h"

namespace planner {

/// Finds a part by a shop's name for it, or by its part number. The words of the model must all be there, in any order,
/// and the sizes that the name states must agree. A verified part of `parts` is preferred to its retail entry. Nothing
/// if the name could be several products.
std::optional<Part> find_by_shop_name(Kind kind, const std::string& name, const std::vector<Part>& parts);

struct NearNames {
  /// Of the retail products that the name is most like.
  std::vector<std::string> candidates;
  /// Several retail models have every word of the name, as they have "B650".
  bool is_vague = false;
};
NearNames near_shop_names(Kind kind, const std::string& name);

}  // namespace planner
