#pragma once

#include <string>

#include "planner/lists/list_row.h"

namespace planner {

/// The rows of a parts list in any format: a spreadsheet, tables in Markdown, BBCode or HTML, or one part a line. Each
/// part has its kind and its count, and a line with two parts is two rows. Throws an InputError that names the line.
ListRows read_list_rows(const std::string& text, const std::string& file);

}  // namespace planner
