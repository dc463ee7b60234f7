#pragma once

#include <string>
#include <vector>

#include "planner/workload/prediction.h"
#include "reports/cli/command_line.h"

namespace planner {

/// In a saved plan's settings, the config.json of a model from outside the catalog.
inline constexpr const char* kSavedConfig = "--model-config";

std::vector<reports::Flag> work_flags();

/// Whether any flag says what the work is.
bool names_work(const reports::Arguments& arguments);

/// Throws InputError.
Work read_work(const reports::Arguments& arguments);

/// Each setting, with the flag that changes it.
std::vector<std::string> describe_work(const Work& work);

}  // namespace planner
