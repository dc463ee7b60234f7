#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/part.h"

namespace planner {

struct ShopMatch {
  /// Set only if the name can be no other product of the catalog.
  std::optional<Part> part;
  /// Otherwise, the names of the products that it is most like.
  std::vector<std::string> candidates;
  /// Several retail models have every word of the name, as they have "B650".
  bool is_vague = false;
};

/// Finds a part by a shop's name for it, or by its part number. The words of the model must all be there, in any order,
/// and the sizes that the name states must agree. A verified part of `parts` is preferred to its retail entry.
ShopMatch match_shop_name(Kind kind, const std::string& name, const std::vector<Part>& parts);

}  // namespace planner
