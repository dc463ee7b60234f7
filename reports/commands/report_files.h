#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reports/compare/comparison.h"
#include "reports/document/output.h"

namespace reports {

/// Passes on each report, in order. A folder stands for the .json files in it. Returns the files that cannot be read,
/// or for which `use` throws InputError. Throws InputError if that is all of them, or if `output` names a report.
std::vector<UnreadableFile> read_reports(const std::vector<std::string>& paths, const Output& output,
                                         const std::function<void(const std::string&, Report)>& use);

}  // namespace reports
