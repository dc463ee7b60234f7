#include "planner/hardware/rules.h"

#include <algorithm>

namespace planner {
namespace {

reports::Severity severity_of(Answer outcome) {
  if (outcome == Answer::fail) return reports::Severity::error;
  if (outcome == Answer::warn) return reports::Severity::warning;
  return reports::Severity::note;
}

std::vector<Rule> collect_rules() {
  std::vector<Rule> rules;
  for (const auto& group : {power_rules(), platform_rules(), slot_rules(), case_rules(), sizing_rules()})
    rules.insert(rules.end(), group.begin(), group.end());
  return rules;
}

}  // namespace

void Verdict::add(Answer outcome, const char* code, std::string message, std::string_view remedy) {
  answer = std::max(answer, outcome);
  if (!with_messages_) return;
  reports::Finding finding{
      .code = code, .severity = severity_of(outcome), .message = std::move(message), .remedy = std::string(remedy)};
  if (std::ranges::find(findings, finding) == findings.end()) findings.push_back(std::move(finding));
}

void Verdict::missing(const Rig& rig, Kind kind, const char* key) {
  answer = std::max(answer, Answer::unknown);
  if (!with_messages_) return;
  if (rig[kind].empty()) {
    if (std::ranges::find(absent, kind) == absent.end()) absent.push_back(kind);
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
