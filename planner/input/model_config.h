#pragma once

#include <string>

#include "planner/workload/architecture.h"
#include "reports/support/json_fwd.h"

namespace planner {

/// Reads a Hugging Face config.json. Throws an InputError that names `origin` and the bad key.
ModelArchitecture read_model_config(const reports::Json& json, const std::string& origin);

}  // namespace planner
