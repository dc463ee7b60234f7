#pragma once

#include <map>
#include <string>

namespace reports {

/// A constant of data/ with its source, or its reasoning if it is an estimate.
struct SourcedValue {
  double value = 0;
  std::string source;
};

void fields(auto& field, SourcedValue& sourced) {
  field.required("value", sourced.value);
  field.required("source", sourced.source);
}

/// A value of data/thresholds.json.
double threshold(const std::string& name);

}  // namespace reports
