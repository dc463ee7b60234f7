#pragma once

#include <vector>

#include "planner/lists/list_row.h"

// Lines that name more than one part.
namespace planner {

/// A row for each part of "EPYC 7302 + H12SSL-i". The first bears the price, unless that is for each.
std::vector<ListRow> split_bundle(const ListRow& row);

/// Throws InputError if the name of a part holds a further part, or a choice of two.
void refuse_second_part(const ListRow& row);

}  // namespace planner
