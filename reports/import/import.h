#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/report.h"

namespace reports {

/// Builds a report from the output of other tools on one machine. `gpu` is the model of cards that it leaves unnamed.
/// Throws InputError for a file with no results from a known tool.
Report import_files(const std::vector<std::string>& paths, const std::optional<std::string>& gpu);

}  // namespace reports
