#include "planner/cli/defaults.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

bool is_given(const Arguments& arguments, const std::string& flag) {
  // In serving, the batch size is the number of users.
  return arguments.has(flag) || (flag == "--users" && arguments.has("--batch"));
}

void mark_line(const Arguments& arguments, std::string& line) {
  for (size_t open = line.find("(--"); open != std::string::npos; open = line.find("(--", open + 1)) {
    const std::string flags = line.substr(open + 1, line.find(')', open) - open - 1);
    const auto was_given = [&arguments](const std::string& flag) { return is_given(arguments, trim(flag)); };
    if (std::ranges::none_of(split(flags, ','), was_given)) line.insert(open + 1, "default; ");
  }
}

Defaults not_given(Defaults settings, const Arguments& arguments) {
  std::erase_if(settings, [&arguments](const auto& setting) { return is_given(arguments, setting.first); });
  return settings;
}

void add_sizes(const Workload& workload, Defaults& settings) {
  if (workload.is_diffusion()) {
    const Picture& picture = workload.picture;
    settings.emplace_back("--resolution", fmt::format("{}x{}", picture.width, picture.height));
    settings.emplace_back("--steps", std::to_string(picture.steps));
    if (workload.task == Task::video) settings.emplace_back("--frames", std::to_string(picture.frames));
    return;
  }
  if (workload.is_serving()) {
    settings.emplace_back("--users", std::to_string(workload.users));
  } else {
    settings.emplace_back("--batch", std::to_string(workload.batch));
  }
  if (workload.has_context()) settings.emplace_back("--context", std::to_string(workload.context));

  if (workload.architecture.is_decoder()) settings.emplace_back("--stack", name_of(workload.stack));
}

}  // namespace

std::vector<std::string> mark_defaults(std::vector<std::string> assumptions, const Arguments& arguments) {
  for (std::string& line : assumptions) mark_line(arguments, line);
  return assumptions;
}

Defaults workload_defaults(const Workload& workload, const Arguments& arguments) {
  Defaults settings{{"--model", workload.architecture.name}, {"--task", name_of(workload.task)}};
  if (!workload.architecture.file_weights) settings.emplace_back("--precision", name_of(workload.precision));
  add_sizes(workload, settings);
  return not_given(std::move(settings), arguments);
}

Defaults plan_defaults(const Plan& plan, const Arguments& arguments) {
  const OperatingConditions& conditions = plan.conditions;
  Defaults settings = workload_defaults(conditions.workload, arguments);
  if (plan.objective && plan.is_feasible()) settings.emplace_back("--optimize", name_of(*plan.objective));
  settings.insert(settings.end(), {{"--region", "US"},
                                   {"--circuit", conditions.circuit.name()},
                                   {"--electricity", format_short(conditions.per_kwh, 3)},
                                   {"--utilization", format_percent(conditions.utilization)},
                                   {"--years", format_short(conditions.years)}});
  return not_given(std::move(settings), arguments);
}

}  // namespace planner
