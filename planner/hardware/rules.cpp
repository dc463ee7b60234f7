#include "planner/hardware/rules.h"

#include <algorithm>

namespace planner {
namespace {

reports::Severity severity_of(RuleStatus outcome) {
  if (outcome == RuleStatus::fail) return reports::Severity::error;
  if (outcome == RuleStatus::warn) return reports::Severity::warning;
  return reports::Severity::note;
}

std::vector<Rule> collect_rules() {
  std::vector<Rule> rules;
  for (const auto& group : {power_rules(), platform_rules(), slot_rules(), case_rules(), sizing_rules()})
    rules.insert(rules.end(), group.begin(), group.end());
  return rules;
}

}  // namespace

void RuleResult::add(RuleStatus outcome, const char* code, std::string message, std::string_view remedy) {
  status = std::max(status, outcome);
  if (!with_messages_) return;
  reports::Finding finding{
      .code = code, .severity = severity_of(outcome), .message = std::move(message), .remedy = std::string(remedy)};
  if (std::ranges::find(findings, finding) == findings.end()) findings.push_back(std::move(finding));
}

void RuleResult::missing(const Hardware& hardware, Kind kind, const char* key) {
  status = std::max(status, RuleStatus::unknown);
  if (!with_messages_) return;
  if (hardware[kind].empty()) {
    if (std::ranges::find(missing_kinds, kind) == missing_kinds.end()) missing_kinds.push_back(kind);
    return;
  }
  unknown(format("the {} does not give its {}", title_of(kind), key),
          format("Look it up in the maker's manual, and give \"{}\" for the part in a build file.", key));
}

const std::vector<Rule>& all_rules() {
  static const std::vector<Rule> rules = collect_rules();
  return rules;
}

}  // namespace planner
