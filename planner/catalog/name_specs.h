#pragma once

#include <optional>
#include <string>

#include "planner/catalog/part.h"

namespace planner {

/// For a part that the catalog lacks, fills in the specs that its name gives: "850W Gold", "2x32GB DDR5-6000", "MAG
/// B650 Tomahawk". Specs that the name only implies are added to `Part::estimated`.
void read_specs_from_name(Part& part);

}  // namespace planner
