#pragma once

#include <string>
#include <vector>

#include "planner/workload/workload.h"

namespace planner {

/// The workload's assumptions, each with the flag that changes it.
std::vector<std::string> describe_work(const Workload& workload);

}  // namespace planner
