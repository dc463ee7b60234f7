#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/local_prices.h"
#include "planner/hardware/build.h"
#include "planner/views/views.h"
#include "reports/cli/command_line.h"

// The flags that designing a build and `check` share.
namespace planner {

/// The room, the circuit, the workload and the costs.
std::vector<reports::Flag> plan_flags();

struct PlanInputs {
  OperatingConditions conditions;
  /// Each with the flag that changes it. The workload's are not among them, because the cards can change its engine.
  std::vector<std::string> assumptions;
  /// The first of them: those on the circuit, the room and the prices.
  std::vector<std::string> site_assumptions;
  std::optional<LocalPrices> local_prices;
  /// The measurements of --from came from the simulator.
  bool simulated = false;
};

/// Throws InputError.
PlanInputs read_plan_inputs(const reports::Arguments& arguments, const Currency& currency);

SavedFlags flags_to_save(const reports::Arguments& arguments, const OperatingConditions& conditions);
/// Adds the saved flags, except those that the user's new flags replace or make obsolete.
reports::Arguments with_saved_flags(reports::Arguments arguments, const SavedFlags& saved);

}  // namespace planner
