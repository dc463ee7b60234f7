#pragma once

#include <string>
#include <vector>

#include "planner/search/plan.h"
#include "reports/cli/arguments.h"

// What was assumed, told apart from what the user gave.
namespace planner {

/// Turns "(--flag)" into "(default; --flag)" wherever the user did not give that flag.
std::vector<std::string> mark_defaults(std::vector<std::string> assumptions, const reports::Arguments& arguments);

/// The settings of the workload that change an answer most, as far as the user left them out.
Defaults workload_defaults(const Workload& workload, const reports::Arguments& arguments);
/// The same, followed by those of the search, the site and the costs.
Defaults plan_defaults(const Plan& plan, const reports::Arguments& arguments);

}  // namespace planner
