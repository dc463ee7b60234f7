#pragma once

#include <string>
#include <vector>

#include "planner/workload/network.h"

namespace planner {

/// The networks of data/models.json.
const std::vector<Network>& known_networks();

/// A model of the catalog, however it is spelled; else a config.json, or a folder that holds one.
/// Throws InputError that lists candidates.
Network require_network(const std::string& name_or_path);

}  // namespace planner
