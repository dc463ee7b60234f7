#pragma once

#include <string>
#include <vector>

#include "reports/model/report.h"

namespace reports {

struct ConfigurationChange {
  std::string what;
  std::string before;
  std::string after;
};

/// The facts that both reports know and that differ, and the cards that only one has.
std::vector<ConfigurationChange> configuration_changes(const Report& before, const Report& after);

}  // namespace reports
