#include "reports/diagnosis/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/diagnosis/rules.h"
#include "reports/support/text.h"

namespace reports {
namespace {

/// By severity, and then by harm. The first finding becomes the verdict's reason.
void sort_by_priority(Findings& findings) {
  static const std::vector<std::string> most_harmful_first{
      "wrong_result", "p2p_corrupt",      "gpu_lost",  "reset_required", "power_cables",
      "gpu_missing",  "gpu_mismatch",     "power_cut", "ecc_errors",     "power_brake",
      "hw_slowdown",  "thermal_throttle", "gemm_slow", "memory_slow",    "pcie_narrow"};
  std::ranges::stable_sort(findings, {},
                           [](const Finding& finding) { return std::ranges::find(most_harmful_first, finding.code); });
  sort_by_severity(findings);
}

/// Keeps the most severe finding for each code and device. At equal severity the first of `newer` replaces one of
/// `older`, so that a saved report is shown in the current wording.
Findings merge_findings(const Findings& older, const Findings& newer) {
  using Key = std::pair<std::string, std::optional<std::string>>;  // code, device
  Findings merged = older;
  std::map<Key, size_t> index_of;
  for (size_t i = 0; i < merged.size(); ++i) index_of.try_emplace({merged[i].code, merged[i].device}, i);
  std::set<Key> seen_in_newer;
  for (const Finding& finding : newer) {
    const Key key{finding.code, finding.device};
    const auto [entry, is_new] = index_of.try_emplace(key, merged.size());
    if (is_new) merged.push_back(finding);
    Finding& kept = merged[entry->second];
    const bool is_first = seen_in_newer.insert(key).second;
    if (finding.severity > kept.severity || (is_first && finding.severity == kept.severity)) kept = finding;
  }
  sort_by_priority(merged);
  return merged;
}

/// The GPUs on which no result was checked for correctness.
std::vector<std::string> unverified_gpus(const Report& report) {
  std::set<std::string> verified;
  for (const Result& result : report.results) {
    if (is_usable(result) && result.verified == true) verified.insert(result.device);
  }
  std::vector<std::string> unverified;
  for (const Gpu& gpu : report.machine.gpus) {
    // A collective is recorded under the device "gpu". A GPU that did not take part has its own result that says why.
    const bool ran_collective =
        verified.contains("gpu") && std::ranges::count(report.results, gpu.id, &Result::device) == 0;
    if (!verified.contains(gpu.id) && !ran_collective) unverified.push_back(gpu.id);
  }
  return unverified;
}

/// Empty if everything was tested. `findings` must hold no fault, so any error among them is the driver's.
std::string why_incomplete(const Report& report, const Findings& findings) {
  if (has_severity(findings, Severity::error)) return "The driver did not work, so no card was tested.";
  if (!report.complete) return "The run did not measure all that it was asked to.";
  if (const auto gpus = unverified_gpus(report); !gpus.empty())
    return fmt::format("No result was checked for correctness on {}.", join(gpus));
  if (std::ranges::none_of(report.results, is_usable)) return "Nothing was measured.";
  return "";
}

/// The main finding with its remedy, and the number of other warnings and errors.
std::string summarize(const Findings& findings, const Finding& main_finding) {
  const auto is_problem = [](const Finding& finding) { return finding.severity != Severity::note; };
  const auto others = std::ranges::count_if(findings, is_problem) - 1;
  std::string text = trim(main_finding.message + " " + main_finding.remedy);
  if (others == 1) text += " There is 1 more finding.";
  if (others > 1) text += fmt::format(" There are {}.", counted(others, "more finding"));
  return text;
}

std::string describe_pass(const Report& report) {
  std::set<std::string> benchmarks;
  for (const Result& result : report.results) {
    if (is_usable(result)) benchmarks.insert(result.benchmark);
  }
  const std::string names = join({benchmarks.begin(), benchmarks.end()});
  if (report.machine.gpus.empty()) return fmt::format("No fault was found in {}. No GPU was tested.", names);
  return fmt::format("No fault was found in {}, on {}.", names, counted(std::ssize(report.machine.gpus), "GPU"));
}

}  // namespace

std::vector<const Result*> usable_results(const Report& report, MetricKind kind) {
  std::vector<const Result*> results;
  for (const Result& result : report.results) {
    if (kind_of(result) == kind && is_usable(result)) results.push_back(&result);
  }
  return results;
}

std::vector<Finding> diagnose(const Report& report) {
  Findings derived;
  check_failures(report, derived);
  for (const Card& card : cards_of(report)) {
    check_soak(card, derived);
    check_clocks(card, derived);
    check_rates(card, derived);
    check_link(card, derived);
  }
  check_siblings(report, derived);
  check_machine(report, derived);
  check_cluster(report, derived);
  return merge_findings(report.findings, derived);
}

bool is_fault(const Finding& finding) { return finding.severity == Severity::error && !is_driver_finding(finding); }

Judgement judge(const Report& report, const std::vector<Finding>& extra_findings) {
  const Findings findings = merge_findings(diagnose(report), extra_findings);
  if (const auto fault = std::ranges::find_if(findings, is_fault); fault != findings.end())
    return {Verdict::fail, summarize(findings, *fault), findings};
  const auto warnings = std::ranges::count(findings, Severity::warning, &Finding::severity);
  if (std::string reason = why_incomplete(report, findings); !reason.empty()) {
    if (warnings > 0) reason += fmt::format(" The tests that did run gave {}.", counted(warnings, "warning"));
    return {Verdict::incomplete, reason, findings};
  }
  if (warnings > 0) return {Verdict::warn, summarize(findings, findings.front()), findings};
  return {Verdict::pass, describe_pass(report), findings};
}

void embed_judgement(Report& report) {
  Judgement judgement = judge(report);
  report.verdict = name_of(judgement.verdict);
  report.findings = std::move(judgement.findings);
}

Exit exit_status(Verdict verdict, bool strict) {
  if (verdict == Verdict::incomplete) return Exit::not_tested;
  if (verdict == Verdict::fail || (strict && verdict == Verdict::warn)) return Exit::fault;
  return Exit::done;
}

}  // namespace reports
