#pragma once

#include "planner/lists/list_row.h"

namespace planner {

/// Gives each part its kind, moves a count or a remark out of its name, and splits a bundle such as "EPYC 7302 +
/// H12SSL-i". Adds a finding for each line that was not understood. Throws an InputError that names the line.
void complete_parts(ListRows& list);

}  // namespace planner
