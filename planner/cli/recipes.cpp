#include "planner/cli/recipes.h"

#include <algorithm>

#include "planner/cli/commands.h"
#include "planner/cli/work_flags.h"

namespace planner {
namespace {

using reports::Flag;

/// An estimate is for another machine, so only the workload carries over to it.
const std::vector<Flag>& flags_that_carry_over(const Recipe& recipe) {
  static const std::vector<Flag> to_estimate = work_flags();
  static const std::vector<Flag> to_design = design_command().flags;
  return recipe.command.empty() ? to_design : to_estimate;
}

}  // namespace

void complete_recipe(const reports::Arguments& given, Recipe& recipe) {
  const auto add = [&recipe](const std::string& flag, const std::string& value) {
    recipe.arguments.push_back(flag);
    if (!value.empty()) recipe.arguments.push_back(value);
  };
  if (!recipe.command.empty()) recipe.arguments.push_back(recipe.command);
  for (const auto& [flag, value] : recipe.flags) add(flag, value);
  for (const Flag& flag : flags_that_carry_over(recipe)) {
    const auto is_same = [&flag](const auto& own) { return own.first == flag.name; };
    if (!given.has(flag.name) || flag.name == "--parts-list" || std::ranges::any_of(recipe.flags, is_same)) continue;
    if (flag.value.empty()) {
      add(flag.name, "");
      continue;
    }
    for (const std::string& value : given.all(flag.name)) add(flag.name, value);
  }
}

}  // namespace planner
