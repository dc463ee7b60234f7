#pragma once

#include <vector>

#include "planner/search/changes.h"
#include "reports/support/finding.h"

namespace planner {

/// Adds to the estimate the largest sizes that fit, and the changes worth making. Returns what the user should know of
/// this work on this card: an error if it does not fit.
std::vector<reports::Finding> advise(const Work& work, const Part& card, const Catalog& catalog, Estimate& estimate);

}  // namespace planner
