#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/cli/command_line.h"

// What the web page's form needs to know, so that it holds no copy of the flags or the catalog.
namespace planner {

/// The flags of each command, by a name such as "gpuplan rank".
std::string flags_json(const std::map<std::string, std::vector<reports::Command>>& programs);

/// The names to suggest while someone types a model, a GPU, a region or a currency.
std::string names_json();

}  // namespace planner
