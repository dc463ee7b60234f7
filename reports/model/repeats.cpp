#include "reports/model/repeats.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace reports {
namespace {

Result merge_runs(const std::vector<Result>& runs) {
  if (const auto failure = std::ranges::find_if(runs, has_failed); failure != runs.end()) return *failure;
  const auto usable = std::ranges::find_if(runs, is_usable);
  if (usable == runs.end()) return runs.front();
  Result result = *usable;
  result.samples.clear();
  std::vector<double> sustained;
  for (const Result& run : runs) {
    if (!is_usable(run)) continue;
    result.samples.push_back(run.value.value_or(0));
    if (const auto rate = number_of(run.details, "sustained")) sustained.push_back(*rate);
    // Keep the telemetry of the slowest run, because it can explain a slowdown.
    if (speed_of(run) > speed_of(result)) continue;
    result.value = run.value;
    result.telemetry = run.telemetry;
  }
  result.value = median(result.samples);
  result.interval = median_interval(result.samples);
  if (!sustained.empty()) result.details["sustained"] = median(sustained);
  result.details["runs"] = std::ssize(result.samples);
  return result;
}

}  // namespace

std::vector<Result> merge_repeats(const std::vector<Result>& results) {
  std::map<std::tuple<std::string, std::string, Params>, size_t> index_by_case;
  std::vector<std::vector<Result>> cases;
  for (const Result& result : results) {
    const auto [entry, is_new] =
        index_by_case.try_emplace({result.benchmark, result.device, result.params}, cases.size());
    if (is_new) cases.emplace_back();
    cases[entry->second].push_back(result);
  }
  std::vector<Result> all(cases.size());
  std::ranges::transform(cases, all.begin(), merge_runs);
  return all;
}

}  // namespace reports
