#pragma once

#include "planner/catalog/catalog.h"
#include "planner/search/plan.h"
#include "reports/document/document.h"

// The parts of a plan as lists that `gpuplan check` reads again.
namespace planner {

/// As PCPartPicker writes a list for Reddit: a row for each unit, and the total.
reports::Table shareable_list(const Plan& plan);

/// For CSV. Further columns hold each fact that the part's name alone would not give.
reports::Records part_records(const Plan& plan, const Catalog& catalog);

}  // namespace planner
