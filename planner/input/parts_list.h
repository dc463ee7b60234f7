#pragma once

#include <string>

#include "planner/input/build_file.h"

namespace planner {

/// A parts list in any of the formats of docs/parts-lists.md. Throws an InputError that names the line.
BuildFile read_parts_list(const std::string& text, const std::string& file);

}  // namespace planner
