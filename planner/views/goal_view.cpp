// How a machine does against what the user asked of it.

#include <fmt/format.h>

#include "planner/search/speed_checks.h"
#include "planner/views/labels.h"
#include "planner/views/sections.h"
#include "planner/workload/targets.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string job_text(const Workload& workload, const Estimate& estimate) {
  const auto time_at = [&workload](double throughput) {
    return format_duration(job_seconds(workload, throughput).value_or(0));
  };
  return fmt::format("{} tokens take about {}, likely {} to {}", count_text(workload.targets.job_tokens.value_or(0)),
                     time_at(estimate.throughput().value_or(1)), time_at(estimate.range.high),
                     time_at(estimate.range.low));
}

std::string targets_text(const Targets& targets) {
  std::vector<std::string> phrases;
  if (targets.user_speed) phrases.push_back(format_short(*targets.user_speed) + " tokens/s for each user");
  if (targets.first_token_s) phrases.push_back("a first token within " + format_duration(*targets.first_token_s));
  if (targets.deadline_s) phrases.push_back("done within " + format_duration(*targets.deadline_s));
  return join(phrases, ", and ");
}

}  // namespace

Facts goal_facts(const Workload& workload, const Estimate& estimate) {
  Facts facts;
  if (!estimate.prediction || estimate.fit.fits == false) return facts;
  if (workload.targets.job_tokens) facts.rows.emplace_back("Job", job_text(workload, estimate));
  if (workload.targets.any() && meets_targets(workload, estimate))
    facts.rows.emplace_back("Target met", targets_text(workload.targets));
  return facts;
}

}  // namespace planner
