#pragma once

#include <optional>
#include <string>

#include "planner/catalog/part.h"

namespace planner {

/// Sets what a name outside the catalog says of itself: "850W Gold", "2x32GB DDR5-6000", "MAG B650 Tomahawk".
/// Facts that it only implies are listed as estimated.
void read_facts_from_name(Part& part);

/// Takes the count out of "2x RTX 4090" or "RTX 4090 x2".
std::optional<int> take_count(std::string& name);

}  // namespace planner
