#pragma once

#include <optional>
#include <vector>

#include "planner/search/plan.h"
#include "reports/document/document.h"
#include "reports/support/json.h"

// An estimate for programs and spreadsheets.
namespace planner {

bool any_simulated(const std::vector<MachineEstimate>& machines);
std::optional<double> relative_speed(const MachineEstimate& result, const MachineEstimate& baseline);

reports::Records estimate_records(const std::vector<MachineEstimate>& machines);
/// The top-level keys describe the first machine, and "machines" lists each one that came from a report.
reports::Json estimate_json(const std::vector<MachineEstimate>& machines, const Currency& currency);

}  // namespace planner
