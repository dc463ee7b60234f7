#include "reports/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <tuple>

#include "reports/compare/compared_result.h"
#include "reports/compare/configuration.h"
#include "reports/model/card.h"
#include "reports/model/metrics.h"
#include "reports/support/units.h"

namespace reports {
namespace {

std::string code_and_device(const Finding& finding) {
  if (!finding.device) return finding.code;
  return finding.code + " on " + *finding.device;
}

ComparedMachine summarize_machine(const std::string& file, const Report& report) {
  const Judgement judgement = judge(report);
  ComparedMachine machine{.machine = report.machine.label,
                          .file = file,
                          .simulated = report.simulated,
                          .complete = report.complete,
                          .verdict = judgement.verdict};
  if (machine.machine.empty()) machine.machine = file;
  for (const Gpu& gpu : report.machine.gpus) machine.gpus.push_back(gpu.name.value_or("unknown GPU"));
  for (const Finding& finding : judgement.findings) {
    if (finding.severity != Severity::note) machine.problems.push_back(code_and_device(finding));
  }
  return machine;
}

/// Keeps simulated GPUs apart from real ones of the same model.
std::string mark_if_simulated(const Report& report, const std::string& hardware) {
  if (report.simulated) return hardware + " (simulated)";
  return hardware;
}

/// "2x RTX 4090, 1x RTX 3090".
std::string describe_models(const std::vector<Card>& cards) {
  if (cards.empty()) return "no GPU";
  std::vector<std::string> models;
  models.reserve(cards.size());
  for (const Card& card : cards) {
    if (card.gpu.name) {
      models.push_back(card.model());
    } else {
      models.emplace_back("unknown GPU");
    }
  }
  std::ranges::sort(models);
  return describe_gpus(models);
}

bool is_gpu_bandwidth_far_past_cache(const Result& result) {
  const Metric& metric = metric_named(result.benchmark);
  // Latency is left out: it keeps rising with the size, as the TLB covers less of the array.
  return metric.minimum_size == MinimumSize::exceeds_cache && metric.unit != "s" &&
         device_kind(result.device) == "gpu" && number_of(result.params, "bytes") >= 512.0 * kMiB;
}

/// gpubench measures memory bandwidth at one large size, which depends on the GPU. Bandwidth no longer changes with
/// the size there, so the results of such devices are comparable whatever their size.
std::set<std::string> devices_with_one_large_size(const Report& report) {
  std::map<std::string, std::set<Scalar>> sizes_by_device;
  for (const Result& result : report.results) {
    if (is_gpu_bandwidth_far_past_cache(result)) sizes_by_device[result.device].insert(result.params.at("bytes"));
  }
  std::set<std::string> devices;
  for (const auto& [device, sizes] : sizes_by_device) {
    if (sizes.size() == 1) devices.insert(device);
  }
  return devices;
}

ComparedResult compared_result(int report, const Result& result, const Machine& machine) {
  ComparedResult compared{.report = report, .device = result.device, .reason = result.reason};
  if (result.status != Status::ok) compared.status = result.status;
  if (is_usable(result)) {
    compared.value = result.value;
    compared.noise = noise_of(result, machine);
  }
  return compared;
}

bool was_skipped_everywhere(const ComparisonRow& row) {
  return row.entries.empty() &&
         std::ranges::all_of(row.missing, [](const MissingEntry& entry) { return entry.status == Status::skipped; });
}

}  // namespace

struct Comparer::State {
  Comparison comparison;
  /// One for each row of the comparison. Rows are in the order of their first appearance.
  std::vector<CaseResults> results;
  /// By benchmark, kind of device, unit and params.
  std::map<std::tuple<std::string, std::string, std::string, Params>, size_t, std::less<>> row_index;
  /// By benchmark, unit and params other than the size.
  std::map<std::tuple<std::string, std::string, Params>, size_t> any_size_row_index;
  std::map<std::string, size_t> group_index;
  /// A deque, because `results` points into it.
  std::deque<ComparedDevice> devices;
  /// The first `kMaxSideBySide` reports, for their configuration.
  std::vector<Report> first_reports;

  size_t find_or_add_row(const Result& result, bool ignore_size) {
    const std::string kind = device_kind(result.device);
    const auto key = std::tie(result.benchmark, kind, result.unit, result.params);
    if (const auto found = row_index.find(key); found != row_index.end()) return found->second;
    if (ignore_size) {
      Params without_size = result.params;
      without_size.erase("bytes");
      const auto [entry, is_new] =
          any_size_row_index.try_emplace({result.benchmark, result.unit, without_size}, results.size());
      if (!is_new) {
        comparison.rows[entry->second].params = without_size;
        return entry->second;
      }
    }
    results.emplace_back();
    comparison.rows.push_back({result.benchmark, result.params, result.unit});
    return row_index.emplace(key, results.size() - 1).first->second;
  }

  /// Returns the added devices by id.
  std::map<std::string, const ComparedDevice*> add_devices(const Report& report, const std::vector<Card>& cards) {
    std::map<std::string, const ComparedDevice*> by_id;
    for (const Card& card : cards) {
      ComparedDevice gpu{.uuid = card.gpu.uuid, .name = card.gpu.name};
      if (card.gpu.name) gpu.hardware = mark_if_simulated(report, card.model());
      by_id[card.gpu.id] = &devices.emplace_back(std::move(gpu));
    }
    if (const Cpu& cpu = report.machine.cpu; cpu.name) {
      const int cores = cpu.usable_cores.value_or(cpu.cores.value_or(0));
      by_id["cpu"] = &devices.emplace_back(ComparedDevice{.hardware = fmt::format("{} on {} cores", *cpu.name, cores)});
    }
    if (const auto& disk = report.machine.disk; disk && disk->model)
      by_id["disk"] = &devices.emplace_back(ComparedDevice{.hardware = *disk->model});
    return by_id;
  }

  void add_to_group(int report, const std::string& hardware) {
    const auto [entry, is_new] = group_index.try_emplace(hardware, comparison.groups.size());
    if (is_new) comparison.groups.push_back({hardware});
    comparison.groups[entry->second].reports.push_back(report);
  }

  void analyze_rows() {
    OutlierShares outliers;
    for (size_t i = 0; i < comparison.rows.size(); ++i) {
      // Moved out, so that each case's memory is freed as its row is filled.
      const CaseResults case_results = std::move(results[i]);
      compare_with_baseline(case_results, comparison.machines, comparison.rows[i]);
      compare_with_fleet(case_results, comparison.rows[i], outliers);
    }
    std::erase_if(comparison.rows, was_skipped_everywhere);
    for (const auto& [key, share] : outliers) {
      const auto& [report, device, benchmark] = key;
      const ComparedMachine& machine = comparison.machines[static_cast<size_t>(report)];
      comparison.outliers.push_back({.machine = machine.machine,
                                     .device = device,
                                     .benchmark = benchmark,
                                     .file = machine.file,
                                     .share_of_median = share});
    }
  }

  void compare_configurations() {
    for (size_t i = 1; i < first_reports.size(); ++i) {
      for (ConfigurationChange& change : configuration_changes(first_reports.front(), first_reports[i])) {
        change.report = static_cast<int>(i);
        change.machine = comparison.machines[i].machine;
        comparison.changes.push_back(std::move(change));
      }
    }
  }
};

Comparer::Comparer() : state_(std::make_unique<State>()) {}
Comparer::~Comparer() = default;

void Comparer::add(const std::string& file, const Report& report) {
  Comparison& comparison = state_->comparison;
  const auto index = static_cast<int>(comparison.machines.size());
  comparison.machines.push_back(summarize_machine(file, report));
  if (report.simulated) comparison.simulated = true;
  if (!comparison.is_fleet()) state_->first_reports.push_back(report);

  const std::vector<Card> cards = cards_of(report);
  const auto devices = state_->add_devices(report, cards);
  state_->add_to_group(index, mark_if_simulated(report, describe_models(cards)));

  const std::set<std::string> one_size_devices = devices_with_one_large_size(report);
  for (const Result& result : report.results) {
    const bool ignore_size = is_gpu_bandwidth_far_past_cache(result) && one_size_devices.contains(result.device);
    const size_t row = state_->find_or_add_row(result, ignore_size);
    ComparedResult& added = state_->results[row].emplace_back(compared_result(index, result, report.machine));
    if (const auto device = devices.find(result.device); device != devices.end()) added.identity = device->second;
  }
}

Comparison Comparer::finish() {
  state_->analyze_rows();
  if (!state_->comparison.is_fleet()) state_->compare_configurations();
  return std::move(state_->comparison);
}

Comparison compare(const std::vector<NamedReport>& reports) {
  Comparer comparer;
  for (const auto& [file, report] : reports) comparer.add(file, report);
  return comparer.finish();
}

}  // namespace reports
