#pragma once

#include <functional>

#include "planner/search/advise.h"
#include "planner/search/plan.h"
#include "reports/cli/arguments.h"

// Advice is tried before it is given: its flags are read as if the user had typed them.
namespace planner {

/// The arguments with these flags added, each in place of its earlier value. A value may be in single quotes.
reports::Arguments with_flags(reports::Arguments arguments, const std::string& flags);

/// What a command would answer. It may throw InputError, as the command would.
struct Trial {
  OperatingConditions conditions;
  /// Of one machine of the cheapest feasible build, whatever the budget. Empty if there is none.
  std::optional<double> lowest_price;
  /// The lower targets that this takes, as flags. A search finds other cards instead.
  std::string lower_targets;
  /// False for a command that takes no --circuit.
  bool has_circuit = true;
};
using TryCommand = std::function<Trial(const reports::Arguments&)>;

/// Keeps a change only if the command is feasible with its flags, after adding the stronger circuit, the larger budget
/// or the lower targets that this takes.
std::function<bool(Suggestion&)> complete_by_trial(reports::Arguments arguments, TryCommand try_command);

}  // namespace planner
