#include "planner/cli/advice_trials.h"

#include "planner/cost/budget.h"
#include "planner/search/relaxations.h"
#include "reports/support/errors.h"
#include "reports/support/text.h"

namespace planner {
namespace {

/// The flags that the trial needs besides its own, each after a space. Empty if none make it feasible.
std::optional<std::string> further_flags(const reports::Arguments& arguments, const TryCommand& try_command) {
  Trial trial = try_command(arguments);
  std::string flags;

  const std::vector<Circuit> circuits =
      trial.has_circuit ? stronger_circuits(trial.conditions.circuit) : std::vector<Circuit>{};
  for (const Circuit& circuit : circuits) {
    if (trial.lowest_price) break;
    flags = " --circuit " + circuit.name();
    trial = try_command(with_flags(arguments, flags));
  }
  if (!trial.lowest_price) return std::nullopt;
  if (!trial.lower_targets.empty()) flags += " " + trial.lower_targets;
  if (!is_within_budget(trial.conditions, *trial.lowest_price))
    flags += " " + budget_flag(trial.conditions, *trial.lowest_price);
  return flags;
}

}  // namespace

reports::Arguments with_flags(reports::Arguments arguments, const std::string& flags) {
  for (const std::string& setting : reports::split(reports::replace_all(" " + flags, " --", "\n--"), '\n')) {
    const std::string flag = setting.substr(0, setting.find(' '));
    if (flag.empty()) continue;
    arguments.flags[flag] = {reports::replace_all(reports::trim(setting.substr(flag.size())), "'", "")};
  }
  return arguments;
}

std::function<bool(Suggestion&)> complete_by_trial(reports::Arguments arguments, TryCommand try_command) {
  return [arguments = std::move(arguments), try_command = std::move(try_command)](Suggestion& change) {
    try {
      const auto flags = further_flags(with_flags(arguments, change.flags), try_command);
      if (flags) change.flags += *flags;
      return flags.has_value();
    } catch (const reports::InputError&) {
      // The change conflicts with another flag that the user gave.
      return false;
    }
  };
}

}  // namespace planner
