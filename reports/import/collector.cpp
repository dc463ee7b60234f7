#include "reports/import/collector.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "reports/gpu/gpu_specs.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr double kMaxGpus = 256;
constexpr size_t kMaxCases = 20'000;
constexpr size_t kMaxSamples = 10'000;
// With more, the report could be too large to open.
constexpr size_t kMaxMeasurements = 500'000;
constexpr size_t kMaxSkippedNames = 20;

}  // namespace

void Collector::fail(const std::string& problem) const { throw InputError(path_ + ": " + problem); }

Gpu& Collector::card(double index) {
  if (index < 0 || index >= kMaxGpus || index != std::floor(index))
    fail(fmt::format("names GPU {:g}, past the limit of 256. Check that it is the right file.", index));
  const auto number = static_cast<int>(index);
  return gpus_.try_emplace(number, Gpu{fmt::format("gpu{}", number)}).first->second;
}

std::string Collector::gpu(double index, const std::string& name) {
  Gpu& found = card(index);
  if (name.empty()) return found.id;
  if (found.name && found.name != name && !match_name(name, {{*found.name}}).exact) {
    fail(fmt::format(
        "its GPU {:g} is {}, where earlier output has {}. Import each machine on its own, and compare the reports.",
        index, in_quotes(name), in_quotes(*found.name)));
  }
  if (!found.name) found.name = name;
  return found.id;
}

Result& Collector::case_of(const char* tool, Result result) {
  if (++found_ > kMaxMeasurements) fail("is past the limit of 500,000 measurements. Import fewer files at once.");
  const auto [place, added] =
      index_by_case_.try_emplace({tool, result.benchmark, result.device, result.params}, report.results.size());
  if (!added) {
    Result& known = report.results[place->second];
    // A case stays verified only if every run was, and one wrong run marks it as wrong for good.
    if (known.verified != false && result.verified != true) known.verified = result.verified;
    return known;
  }
  if (index_by_case_.size() > kMaxCases) fail("is past the limit of 20,000 cases. Import fewer files at once.");
  result.details["tool"] = tool;
  return report.results.emplace_back(std::move(result));
}

void Collector::add(const char* tool, Result result, double value) {
  if (!is_plausible(value)) return;
  Result& known = case_of(tool, std::move(result));
  if (known.samples.size() >= kMaxSamples) fail("is past the limit of 10,000 runs of one case. Import fewer.");
  // Round to ten digits. No tool prints more, so further digits are noise from the unit conversion.
  known.samples.push_back(std::strtod(fmt::format("{:.9e}", value).c_str(), nullptr));
}

void Collector::add_failure(const char* tool, Result result, Status status, const std::string& reason) {
  Result& known = case_of(tool, std::move(result));
  known.status = status;
  known.reason = reason;
}

void Collector::note_skipped(const std::string& what) {
  if (skipped_.size() < kMaxSkippedNames && std::ranges::count(skipped_, what) == 0) skipped_.push_back(what);
}

Report Collector::finish() {
  for (const auto& entry : gpus_) report.machine.gpus.push_back(entry.second);
  for (Result& result : report.results) {
    if (result.status != Status::ok) result.samples.clear();
    if (result.samples.empty()) continue;
    result.value = median(result.samples);
    result.interval = median_interval(result.samples);
  }
  if (!skipped_.empty()) {
    report.findings.push_back({.code = "import_partial",
                               .severity = Severity::note,
                               .message = "Skipped, because a report has no field for them: " + join(skipped_) + "."});
  }
  return std::move(report);
}

}  // namespace reports
