#include "reports/diagnosis/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/diagnosis/rules.h"
#include "reports/support/text.h"

namespace reports {
namespace {

/// Within a severity, what harms most comes first, and so leads the verdict.
void sort_by_harm(Findings& findings) {
  static const std::vector<std::string> gravest{"wrong_result", "p2p_corrupt", "gpu_lost",     "reset_required",
                                                "power_cables", "gpu_missing", "gpu_mismatch", "power_cut",
                                                "ecc_errors",   "power_brake", "hw_slowdown",  "thermal_throttle",
                                                "gemm_slow",    "memory_slow", "pcie_narrow"};
  std::ranges::stable_sort(findings, {},
                           [](const Finding& finding) { return std::ranges::find(gravest, finding.code); });
  sort_by_severity(findings);
}

/// One finding of a kind for each device, the gravest; the results list every case.
/// Of two that are as grave, `newer` wins, so that a saved finding gives way to today's words.
Findings merged(const Findings& older, const Findings& newer) {
  using Key = std::pair<std::string, std::optional<std::string>>;
  Findings all = older;
  std::map<Key, size_t> places;
  for (size_t i = 0; i < all.size(); ++i) places.try_emplace({all[i].code, all[i].device}, i);
  std::set<Key> renewed;
  for (const Finding& finding : newer) {
    const auto [place, added] = places.try_emplace({finding.code, finding.device}, all.size());
    if (added) all.push_back(finding);
    Finding& kept = all[place->second];
    const bool first = renewed.insert(place->first).second;
    if (finding.severity > kept.severity || (first && finding.severity == kept.severity)) kept = finding;
  }
  sort_by_harm(all);
  return all;
}

/// Empty if all that the report should cover was tested.
std::string what_is_lacking(const Report& report, const Findings& findings) {
  std::set<std::string> verified;
  for (const Result& result : report.results) {
    if (is_usable(result) && result.verified == true) verified.insert(result.device);
  }
  std::vector<std::string> untested;
  for (const Gpu& gpu : report.machine.gpus) {
    // A collective runs under the device "gpu", on all cards but those that have a result to say why not.
    const bool joined = verified.contains("gpu") && std::ranges::count(report.results, gpu.id, &Result::device) == 0;
    if (!verified.contains(gpu.id) && !joined) untested.push_back(gpu.id);
  }
  if (has_severity(findings, Severity::error)) return "The driver did not work, so no card was tested.";
  if (!report.complete) return "The run did not measure all that it was asked to.";
  if (!untested.empty()) return fmt::format("No work was checked for right results on {}.", join(untested));
  return std::ranges::none_of(report.results, is_usable) ? "Nothing was measured." : "";
}

/// The first of the gravest findings, and how many more there are.
std::string lead_of(const Findings& findings, const Finding& lead) {
  const auto others =
      std::ranges::count_if(findings, [](const Finding& f) { return f.severity != Severity::note; }) - 1;
  return trim(lead.message + " " + lead.remedy) +
         (others > 0 ? fmt::format(" There {} {}.", others == 1 ? "is" : "are", counted(others, "more finding")) : "");
}

}  // namespace

std::vector<Finding> diagnose(const Report& report) {
  Findings derived;
  judge_failures(report, derived);
  for (const Card& card : cards_of(report)) {
    judge_soak(card, derived);
    judge_clocks(card, derived);
    judge_rates(card, derived);
    judge_link(card, derived);
  }
  judge_siblings(report, derived);
  judge_machine(report, derived);
  judge_cluster(report, derived);
  return merged(report.findings, derived);
}

bool is_fault(const Finding& finding) {
  return finding.severity == Severity::error && !finding.code.starts_with("driver_");
}

Judgement judge(const Report& report, const std::vector<Finding>& more) {
  const Findings findings = merged(diagnose(report), more);
  if (const auto fault = std::ranges::find_if(findings, is_fault); fault != findings.end())
    return {Verdict::fail, lead_of(findings, *fault), findings};
  const auto warnings = std::ranges::count(findings, Severity::warning, &Finding::severity);
  if (const std::string lack = what_is_lacking(report, findings); !lack.empty())
    return {Verdict::incomplete,
            lack + (warnings > 0 ? fmt::format(" What did run gave {}.", counted(warnings, "warning")) : ""), findings};
  if (warnings > 0) return {Verdict::warn, lead_of(findings, findings.front()), findings};
  std::set<std::string> tests;
  for (const Result& result : report.results) {
    if (is_usable(result)) tests.insert(result.benchmark);
  }
  return {Verdict::pass,
          fmt::format("No fault showed in {}{}.", join({tests.begin(), tests.end()}),
                      report.machine.gpus.empty() ? ". No GPU was tested"
                                                  : ", on " + counted(std::ssize(report.machine.gpus), "GPU")),
          findings};
}

void embed_judgement(Report& report) {
  Judgement judgement = judge(report);
  report.verdict = name_of(judgement.verdict);
  report.findings = std::move(judgement.findings);
}

Exit exit_status(Verdict verdict, bool strict) {
  if (verdict == Verdict::incomplete) return Exit::not_tested;
  return verdict == Verdict::fail || (strict && verdict == Verdict::warn) ? Exit::fault : Exit::done;
}

}  // namespace reports
