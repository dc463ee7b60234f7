#pragma once

#include <string>
#include <vector>

#include "planner/catalog/catalog.h"
#include "planner/hardware/build.h"

namespace planner {

/// Reads a CSV file with the columns name and price, and optionally kind and date. Sets those prices in the catalog,
/// and in the build if there is one. Returns a note for each name that was not matched exactly. Throws an InputError
/// that names the row.
std::vector<reports::Finding> apply_quotes(const std::string& path, Catalog& catalog, Build* build);

}  // namespace planner
