#pragma once

#include <string>

#include "planner/lists/list_row.h"
#include "planner/lists/spreadsheet.h"

namespace planner {

/// Adds the rows of a spreadsheet or of a Markdown table to the list. `place` is "list.csv, row" or "README.md, line".
/// Throws an InputError that names the row.
void read_table(const Grid& grid, const std::string& place, ListRows& list);

}  // namespace planner
