#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/report.h"

namespace reports {

/// One report from what other tools printed on one machine. `gpu` names the cards that the files do not.
/// Throws InputError for a file that holds no figure of a known tool.
Report import_files(const std::vector<std::string>& paths, const std::optional<std::string>& gpu);

}  // namespace reports
