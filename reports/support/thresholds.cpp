#include "reports/support/thresholds.h"

#include "reports/support/data_files.h"
#include "reports/support/json.h"

namespace reports {

double threshold(const std::string& name) {
  static const auto thresholds = [] {
    std::map<std::string, Sourced> all;
    for (const Json& layer : load_data_layers("thresholds.json"))
      FieldReader{layer, {nullptr, "thresholds.json"}}.required("thresholds", all);
    return all;
  }();
  const auto found = thresholds.find(name);
  if (found == thresholds.end()) throw InputError("thresholds.json: " + name + " is missing. Add it to the file.");
  return found->second.value;
}

}  // namespace reports
