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

/// How many retail models have every word of the name. Dozens have "B650".
size_t count_models_with(Kind kind, const std::string& name);

/// Of the retail products whose names share the most words with this one.
std::vector<std::string> similar_shop_names(Kind kind, const std::string& name);

}  // namespace planner
