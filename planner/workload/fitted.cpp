#include "planner/workload/fitted.h"

#include "reports/support/data_files.h"
#include "reports/support/json.h"

namespace planner {
namespace {

void read_constants(const reports::Json& json, Fitted& values) {
  const reports::JsonPath file{nullptr, "model.json"};
  const auto read = [&](const std::string& key, double& value) {
    if (reports::FieldReader{json, file}(key.c_str(), value) && value <= 0)
      reports::JsonPath{&file, key}.fail("must be above zero");
  };
#define GPUPLAN_READ(name) read(#name, values.name);
  GPUPLAN_FITTED(GPUPLAN_READ)
#undef GPUPLAN_READ
  const std::vector<std::string> backends = names_of(Backend{});
  for (size_t index = 0; index < kBackends; ++index) {
    const std::string prefix = static_cast<Backend>(index) == Backend::cuda ? "" : backends[index] + "_";
#define GPUPLAN_READ(name) read(prefix + #name, values.backends.at(index).name);
    GPUPLAN_FITTED_FOR_BACKEND(GPUPLAN_READ)
#undef GPUPLAN_READ
  }
}

Fitted load_fitted() {
  Fitted values;
  for (const reports::Json& layer : reports::load_data_layers("model.json")) read_constants(layer, values);
  return values;
}

Fitted& current() {
  static Fitted values = load_fitted();
  return values;
}

}  // namespace

const Fitted& fitted() { return current(); }

void override_fitted(const reports::Json& constants) { read_constants(constants, current()); }

}  // namespace planner
