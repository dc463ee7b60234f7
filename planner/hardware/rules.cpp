#include "planner/hardware/rules.h"

#include <algorithm>

namespace planner {

void Verdict::add(Answer given, const char* code, std::string message, std::string_view remedy) {
  using reports::Severity;
  answer = std::max(answer, given);
  if (!with_words_) return;
  const Severity severity = given == Answer::fail   ? Severity::error
                            : given == Answer::warn ? Severity::warning
                                                    : Severity::note;
  reports::Finding finding{code, severity, std::nullopt, std::move(message), std::string(remedy)};
  if (std::ranges::find(findings, finding) == findings.end()) findings.push_back(std::move(finding));
}

void Verdict::lacks(const Rig& rig, Kind kind, const char* key) {
  answer = std::max(answer, Answer::unknown);
  if (!with_words_) return;
  if (rig[kind].empty()) {
    if (std::ranges::find(absent, kind) == absent.end()) absent.push_back(kind);
    return;
  }
  unknown(text("the {} does not give its {}", title_of(kind), key),
          text("Look it up in the maker's manual, and give \"{}\" for the part in a build file.", key));
}

const std::vector<Rule>& all_rules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> all;
    for (const auto& group : {power_rules(), fit_rules(), sizing_rules()})
      all.insert(all.end(), group.begin(), group.end());
    return all;
  }();
  return rules;
}

}  // namespace planner
