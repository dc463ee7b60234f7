#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/hardware/build.h"
#include "planner/views/views.h"
#include "reports/cli/command_line.h"

// The flags that several commands share.
namespace planner {

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// The room, the circuit, the work and the money.
std::vector<reports::Flag> plan_flags();

/// The flags to save with a plan.
Settings settings_of(const reports::Arguments& arguments, const Conditions& conditions);
/// Adds the saved flags that the user has not given again.
reports::Arguments with_settings(reports::Arguments arguments, const Settings& saved);

bool asks_for_scaling(const reports::Arguments& arguments, const Work& work);

/// Where the result goes, which is none of the input files.
reports::Output output_of(const reports::Arguments& arguments);

/// The card of --gpu.
std::optional<Part> named_card(const reports::Arguments& arguments, const Catalog& catalog);

/// A size in GB, where a bare number is GB too.
double parse_gb(const std::string& text, const std::string& flag);
double parse_watts(const std::string& text, const std::string& flag);

struct Setting {
  Conditions conditions;
  /// Each default that was used, with the flag that changes it.
  std::vector<std::string> assumptions;
};

/// `saved_circuit` is that of a build file, which --circuit overrides.
Setting read_setting(const reports::Arguments& arguments, const Currency& currency,
                     const std::optional<Circuit>& saved_circuit);

}  // namespace planner
