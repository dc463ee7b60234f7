#pragma once

#include <string>

#include "planner/input/build_file.h"

// The two CSV files that users bring. Both functions throw an InputError that names the row.
namespace planner {

/// Columns: kind, name, and optionally count, price (per unit) and any fact of a part.
BuildFile read_parts_list(const std::string& text, const std::string& file);

/// Columns: name, price, and optionally kind and date. Sets those prices in the catalog, and in the build if there is
/// one. Returns a note for each name that was not matched exactly.
std::vector<reports::Finding> apply_quotes(const std::string& path, Catalog& catalog, Build* build);

}  // namespace planner
