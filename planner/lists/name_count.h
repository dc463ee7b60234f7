#pragma once

#include <optional>
#include <string>

#include "planner/catalog/part.h"

namespace planner {

/// Removes the count from "2x RTX 4090", "RTX 4090 (x2)" or "two 4090s", and returns it. The modules of a RAM kit, as
/// in "2x32GB", are no count.
std::optional<int> take_count(Kind kind, std::string& name);

}  // namespace planner
