// The headline of a plan. plan_summary.h declares it.

#include <fmt/format.h>

#include <algorithm>

#include "planner/views/plan_summary.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace reports;

std::string findings_text(const Plan& plan) {
  const auto count = [&plan](Severity severity) {
    return std::ranges::count(plan.findings, severity, &Finding::severity);
  };
  if (!plan.is_feasible()) return counted(count(Severity::error), "error") + ".";
  if (count(Severity::warning) > 0)
    return fmt::format("No error, but {}.", counted(count(Severity::warning), "warning"));
  return "No check found an error or gave a warning.";
}

}  // namespace

Banner plan_banner(const Plan& plan) {
  Banner banner{Tone::good, "FEASIBLE", findings_text(plan)};
  if (has_severity(plan.findings, Severity::warning)) banner.tone = Tone::doubtful;
  // A request that no build meets has only the parts that show why, so most rules lack theirs.
  if (const size_t unchecked = plan.unchecked_rules().size(); unchecked > 0 && !plan.is_partial) {
    banner = {Tone::doubtful, "NOT FULLY CHECKED",
              fmt::format("{} {} of {} rules could not be checked.", banner.text, unchecked, plan.rules.size())};
  }
  if (!plan.is_feasible()) banner = {Tone::bad, "NOT FEASIBLE", banner.text};
  return banner;
}

std::string needed_facts_text(const Plan& plan) {
  // In the order of the rules, which puts power first.
  std::vector<std::pair<std::string, std::vector<std::string>>> rules_by_fact;
  for (const RuleAnswer& rule : plan.rules) {
    for (const std::string& fact : rule.needed_facts) {
      auto group = std::ranges::find_if(rules_by_fact, [&fact](const auto& other) { return other.first == fact; });
      if (group == rules_by_fact.end()) group = rules_by_fact.insert(group, {fact, {}});
      group->second.push_back(rule.rule);
    }
  }
  std::vector<std::string> groups;
  groups.reserve(rules_by_fact.size());
  for (const auto& [fact, rules] : rules_by_fact) groups.push_back(fmt::format("{} ({})", fact, join(rules)));
  return join(groups, "; ");
}

void add_needed_facts(const Plan& plan, Document& document) {
  const std::string needed = needed_facts_text(plan);
  if (plan.is_given && !needed.empty()) document.add(Paragraph{"Still needed: " + needed + "."});
}

}  // namespace planner
