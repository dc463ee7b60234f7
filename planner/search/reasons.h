#pragma once

#include "planner/search/options.h"
#include "planner/search/plan.h"

namespace planner {

/// Sets the reason why the search chose each part.
void explain_parts(Plan& plan, const Requirements& requirements);

/// If the plan caps its cards' power, adds a warning with the throughput lost and the command that sets the cap.
void add_power_cap_warning(Plan& plan);

}  // namespace planner
