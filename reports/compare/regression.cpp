#include "reports/compare/regression.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

bool is_new_failure(const ComparisonRow& row, const MissingEntry& entry) {
  if (entry.baseline_has_value) return true;
  // A worker that dies before it lists its cases leaves a row without params, which has no baseline value.
  const bool worker_died = row.params.empty() && entry.status != Status::skipped;
  const bool baseline_failed_too = row.missing.front().report == kBaselineReport;
  return worker_died && entry.report != kBaselineReport && !baseline_failed_too;
}

/// A slowdown past the limit that the noise keeps from counting as a regression.
std::optional<std::string> find_noisy_slowdown(const Comparison& comparison, double max_loss) {
  for (const ComparisonRow& row : comparison.rows) {
    for (const ComparisonEntry& entry : row.entries) {
      if (entry.apparent_loss > max_loss + kShareTolerance) {
        return fmt::format("{} on {} is {} slower, which is within that machine's noise. Measure both with --repeat 9.",
                           row.benchmark, entry.device, format_percent(entry.apparent_loss));
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_dropped_benchmark(const Comparison& comparison) {
  std::map<std::string, std::set<int>> reports_by_benchmark;
  for (const ComparisonRow& row : comparison.rows) {
    for (const ComparisonEntry& entry : row.entries) reports_by_benchmark[row.benchmark].insert(entry.report);
  }
  for (const auto& [benchmark, measured_in] : reports_by_benchmark) {
    if (measured_in.contains(kBaselineReport) && measured_in.size() != comparison.machines.size())
      return in_quotes(benchmark) + " is in the first report and not in a later one.";
  }
  return std::nullopt;
}

bool compared_every_report(const Comparison& comparison) {
  const std::vector<ComparedMachine>& machines = comparison.machines;
  if (machines.size() < 2 || !comparison.unreadable.empty()) return false;
  std::set<int> compared{kBaselineReport};
  for (const ComparisonRow& row : comparison.rows) {
    for (const ComparisonEntry& entry : row.entries) {
      if (entry.ratio) compared.insert(entry.report);
    }
  }
  return compared.size() == machines.size() &&
         std::ranges::all_of(machines.begin() + 1, machines.end(), &ComparedMachine::complete);
}

}  // namespace

std::vector<Regression> regressions_of(const Comparison& comparison, double max_loss) {
  std::vector<Regression> regressions;
  for (const ComparedMachine& machine : comparison.machines) {
    if (machine.gpus.size() < comparison.machines.front().gpus.size())
      regressions.push_back({machine.machine, "gpu", kMissingGpu});
  }
  for (const ComparisonRow& row : comparison.rows) {
    for (const ComparisonEntry& entry : row.entries) {
      if (entry.significant_loss > max_loss + kShareTolerance) {
        regressions.push_back({.machine = entry.machine,
                               .device = entry.device,
                               .benchmark = row.benchmark,
                               .params = row.params,
                               .loss = entry.significant_loss});
      }
    }
    for (const MissingEntry& entry : row.missing) {
      if (is_new_failure(row, entry)) regressions.push_back({entry.machine, entry.device, row.benchmark, row.params});
    }
  }
  return regressions;
}

GateResult regression_gate(const Comparison& comparison, double max_loss) {
  if (comparison.has_regressions()) return {Exit::fault};
  if (const auto reason = find_noisy_slowdown(comparison, max_loss)) return {Exit::not_tested, *reason};
  if (const auto reason = find_dropped_benchmark(comparison)) return {Exit::not_tested, *reason};
  if (!compared_every_report(comparison))
    return {Exit::not_tested, "it needs two or more readable, complete reports with a case in common."};
  return {Exit::done};
}

}  // namespace reports
