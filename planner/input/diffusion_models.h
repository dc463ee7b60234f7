#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/workload/architecture.h"

namespace planner {

/// The models of data/diffusion_models.json.
std::vector<ModelArchitecture> diffusion_models();

/// By its name, an alias or its repository on Hugging Face, in any letter case and punctuation.
std::optional<ModelArchitecture> find_diffusion_model(const std::string& name);

}  // namespace planner
