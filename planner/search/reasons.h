#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// Says for each part of a searched plan why it is there.
void give_reasons(Plan& plan, const Wishes& wishes);

/// If the plan caps its cards, adds the command that does it and what it costs in speed.
void announce_power_cap(Plan& plan);

}  // namespace planner
