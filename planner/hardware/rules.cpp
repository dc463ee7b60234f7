#include "planner/hardware/rules.h"

#include <algorithm>
#include <map>

namespace planner {
namespace {

reports::Severity severity_of(RuleStatus outcome) {
  if (outcome == RuleStatus::fail) return reports::Severity::error;
  if (outcome == RuleStatus::warn) return reports::Severity::warning;
  return reports::Severity::note;
}

/// A spec's key in plain words, to follow "the PSU's".
std::string_view spec_title(std::string_view key) {
  static const std::map<std::string_view, std::string_view> kTitles{{"gb", "size"},
                                                                    {"length_mm", "length"},
                                                                    {"height_mm", "height"},
                                                                    {"radiator_mm", "radiator size"},
                                                                    {"plugs_8pin", "PCIe plugs"},
                                                                    {"plugs_16pin", "16-pin plugs"},
                                                                    {"plugs_eps", "EPS plugs"},
                                                                    {"cooler", "type of cooler"},
                                                                    {"lanes", "PCIe lanes"},
                                                                    {"line", "product line"},
                                                                    {"ram_type", "DDR type"},
                                                                    {"registered", "RDIMM or UDIMM type"},
                                                                    {"ram_slots", "RAM slots"},
                                                                    {"max_ram_gb", "maximum RAM"},
                                                                    {"form_factor", "form factor"},
                                                                    {"form_factors", "board sizes"},
                                                                    {"pcie_slots", "PCIe slots"},
                                                                    {"pcie_slots with lanes", "lanes in each slot"},
                                                                    {"max_gpu_length_mm", "room for a card"},
                                                                    {"max_cooler_height_mm", "room for a cooler"},
                                                                    {"max_psu_length_mm", "room for a PSU"},
                                                                    {"psu_bays", "PSU bays"},
                                                                    {"bifurcation", "support for bifurcation"},
                                                                    {"radiators", "radiator mounts"}};
  return kTitles.contains(key) ? kTitles.at(key) : key;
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

void RuleResult::need(std::string_view fact) {
  if (with_messages_ && std::ranges::count(needed_facts, fact) == 0) needed_facts.emplace_back(fact);
}

void RuleResult::unknown(std::string_view fact, std::string reason, std::string_view remedy) {
  add(RuleStatus::unknown, "unknown", std::move(reason), remedy);
  need(fact);
}

void RuleResult::missing(const Hardware& hardware, Kind kind, const char* key) {
  status = std::max(status, RuleStatus::unknown);
  if (!with_messages_) return;
  if (hardware[kind].empty()) {
    if (std::ranges::find(missing_kinds, kind) == missing_kinds.end()) missing_kinds.push_back(kind);
    return need("the " + title_of(kind));
  }
  unknown(
      format("the {}'s {}", title_of(kind), spec_title(key)),
      format("the {} does not give its {}", title_of(kind), key),
      format("Look it up in the maker's manual, and give \"{}\" for the part, in a build file or as a column.", key));
}

const std::vector<Rule>& all_rules() {
  static const std::vector<Rule> rules = collect_rules();
  return rules;
}

}  // namespace planner
