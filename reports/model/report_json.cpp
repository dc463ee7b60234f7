#include "reports/model/report_json.h"

#include <algorithm>
#include <set>

#include "reports/support/json.h"
#include "reports/support/text.h"

namespace reports {
namespace {

constexpr size_t kMaxGpus = 256;

/// Normalises the names, checks the numbers, and derives a missing value or interval from the samples.
void normalise_result(Result& result, const JsonPath& path) {
  result.benchmark = lower(trim(result.benchmark));
  result.device = lower(trim(result.device));
  if (result.status != Status::ok) {
    result.value.reset();
    result.interval.reset();
    return;
  }
  if (!std::ranges::all_of(result.samples, is_plausible)) {
    JsonPath{&path, "samples"}.fail("must each be above zero and below 1e30");
  }
  if (!result.value && result.samples.empty()) JsonPath{&path, "value"}.fail("is missing, though the status is ok");
  if (!result.value) result.value = median(result.samples);
  if (!is_plausible(*result.value)) JsonPath{&path, "value"}.fail("must be above zero and below 1e30");
  if (!result.interval) result.interval = median_interval(result.samples);
}

void normalise_timeline(Timeline& timeline, const JsonPath& path) {
  timeline.device = lower(trim(timeline.device));
  const auto is_valid = [](const SoakPoint& point) {
    return point.t_s >= 0 && point.t_s <= 1e9 && is_plausible(point.rate.value_or(1));
  };
  if (!std::ranges::all_of(timeline.points, is_valid) || !std::ranges::is_sorted(timeline.points, {}, &SoakPoint::t_s))
    JsonPath{&path, "points"}.fail("must be sorted by t_s, with rates above zero");
}

void require_distinct_gpus(Machine& machine, const JsonPath& root) {
  const JsonPath path{&root, "machine.gpus"};
  if (machine.gpus.size() > kMaxGpus) path.fail("is past the limit of 256 GPUs");
  std::set<std::string> ids;
  for (Gpu& gpu : machine.gpus) {
    gpu.id = lower(trim(gpu.id));
    if (!ids.insert(gpu.id).second) path.fail("has the id " + in_quotes(gpu.id) + " twice");
  }
}

}  // namespace

Json report_to_json(const Report& report) {
  Json json{{"schema", "gpubench/1"}};
  json.update(write_json(report));
  return json;
}

Report report_from_json(const Json& json, const std::string& file) {
  require_schema(json, file, "gpubench", 1);
  auto report = read_as<Report>(json, file);
  const JsonPath root{nullptr, file};
  const JsonPath results{&root, "results"};
  require_distinct_gpus(report.machine, root);
  for (size_t i = 0; i < report.results.size(); ++i) normalise_result(report.results[i], {&results, {}, i});
  const JsonPath soaks{&root, "soaks"};
  if (report.soaks.size() > kMaxGpus) soaks.fail("is past the limit of 256 timelines");
  for (size_t i = 0; i < report.soaks.size(); ++i) normalise_timeline(report.soaks[i], {&soaks, {}, i});
  return report;
}

Report read_report(const std::string& path) { return report_from_json(read_json_file(path), path); }

}  // namespace reports
