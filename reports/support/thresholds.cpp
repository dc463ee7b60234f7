#include "reports/support/thresholds.h"

#include "reports/support/data_files.h"
#include "reports/support/json.h"

namespace reports {
namespace {

std::map<std::string, SourcedValue> load_thresholds() {
  std::map<std::string, SourcedValue> thresholds;
  for (const Json& layer : load_data_layers("thresholds.json"))
    FieldReader{layer, {nullptr, "thresholds.json"}}.required("thresholds", thresholds);
  return thresholds;
}

}  // namespace

double threshold(const std::string& name) {
  static const std::map<std::string, SourcedValue> thresholds = load_thresholds();
  const auto found = thresholds.find(name);
  if (found == thresholds.end()) throw InputError("thresholds.json: " + name + " is missing. Add it to the file.");
  return found->second.value;
}

}  // namespace reports
