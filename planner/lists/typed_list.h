#pragma once

#include <string>
#include <vector>

#include "planner/lists/list_row.h"
#include "planner/lists/markup.h"

namespace planner {

/// Adds lines as people type them, or as PCPartPicker and a shop's cart give them: "GPU: 2x RTX 3090, used, $700 each".
/// A line with only a count or a price belongs to the part above it. Throws an InputError that names the line.
void read_typed_lines(const std::vector<NumberedLine>& lines, const std::string& file, ListRows& list);

}  // namespace planner
