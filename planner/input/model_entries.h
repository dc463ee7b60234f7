#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/workload/architecture.h"
#include "reports/support/json_fwd.h"

namespace planner {

/// The names of an entry of models.json. Its sizes are read only when its architecture is asked for.
struct ModelEntry {
  std::string name;
  std::string hub;
  /// Other repositories on Hugging Face that have the same shape.
  std::vector<std::string> aliases;
  std::vector<std::string> ollama_tags;
  Precision ollama_precision = Precision::q4_k_m;
  bool superseded = false;
  const reports::Json* json = nullptr;
};

const std::vector<ModelEntry>& model_entries();

ModelArchitecture architecture_of(const ModelEntry& entry);

/// The model with exactly this name. It is quicker than model_entries(), which parses the whole file.
std::optional<ModelArchitecture> model_named(const std::string& name);
/// The models that are not superseded. It leaves the others unparsed.
std::vector<ModelArchitecture> current_models();

}  // namespace planner
