#include "reports/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>
#include <tuple>

#include "reports/compare/configuration.h"
#include "reports/compare/noise.h"
#include "reports/model/card.h"
#include "reports/model/metrics.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

/// A device of one report.
struct Identity {
  std::optional<std::string> uuid;
  std::optional<std::string> name;
  /// Equal for devices that should be as fast. Empty if that is unknown.
  std::string hardware;
};

/// What is kept of a result.
struct Member {
  int report = 0;
  std::string device;
  const Identity* gpu = nullptr;
  /// Nothing unless the result is usable.
  std::optional<double> value;
  Scatter scatter;
  Status status = Status::ok;
  std::string reason;
};
using Group = std::vector<Member>;

/// The first report's results in a group: by card, else by model and position, else by model, else by position.
class Baselines {
 public:
  explicit Baselines(const Group& group) {
    for (const Member& member : group) {
      if (member.report != 0 || !member.value) continue;
      for (const Key& key : keys_of(member)) results_.try_emplace(key, &member);
    }
  }

  const Member* find(const Member& member) const {
    if (member.report == 0) return &member;
    for (const Key& key : keys_of(member)) {
      if (const auto found = results_.find(key); found != results_.end()) return found->second;
    }
    return nullptr;
  }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;  // UUID, model, position

  static std::vector<Key> keys_of(const Member& member) {
    std::vector<Key> keys;
    const std::string& position = member.device;
    if (member.gpu != nullptr && member.gpu->uuid) {
      keys.insert(keys.end(), {{*member.gpu->uuid, "", position}, {*member.gpu->uuid, "", ""}});
    }
    if (member.gpu != nullptr && member.gpu->name) {
      keys.insert(keys.end(), {{"", *member.gpu->name, position}, {"", *member.gpu->name, ""}});
    }
    keys.insert(keys.end(), {{"", "", position}, {"", "", ""}});
    return keys;
  }

  std::map<Key, const Member*> results_;
};

void fill_row(const Group& group, const std::vector<ComparedMachine>& machines, ComparisonRow& row) {
  const Baselines baselines(group);
  const double floor = noise_floor(row.benchmark, group.front().device);
  for (const Member& member : group) {
    const std::string& machine = machines[static_cast<size_t>(member.report)].machine;
    const Member* base = baselines.find(member);
    if (!member.value) {
      row.missing.push_back(
          {member.report, machine, member.device, member.status, member.reason, base != nullptr && member.report != 0});
      continue;
    }
    ComparisonEntry& entry =
        row.entries.emplace_back(ComparisonEntry{member.report, machine, member.device, *member.value});
    if (base == nullptr) continue;
    const double ratio = entry.value / base->value.value_or(1);
    const double gap = least_gap(base->scatter, member.scatter);
    const double apparent_gain = ranges_overlap(base->scatter, member.scatter) ? 0 : speed_of(ratio, row.unit) - 1;
    const double gain = 1 - std::min(ratio, 1 / ratio) > gap ? apparent_gain : 0;
    entry.ratio = ratio;
    entry.change = std::abs(gain) <= floor + 1e-9 ? Change::same : gain > 0 ? Change::faster : Change::slower;
    entry.baseline_device = base->device;
    entry.clear_loss = -gain;
    entry.apparent_loss = -apparent_gain;
    if (member.report == 0) continue;
    entry.resolution = std::round(std::max(gap, floor) * 1000) / 1000;
    entry.too_noisy = entry.change == Change::same && entry.resolution > threshold("too_noisy_share");
  }
}

using Shortfalls = std::map<std::tuple<int, std::string, std::string>, double>;  // report, device, benchmark

/// Marks the devices that fall well below the median of their like.
void find_shortfalls(const ComparisonRow& row, const std::vector<const Member*>& alike, Shortfalls& shortfalls) {
  // Pairs differ by design in their way to each other.
  if (row.params.contains("peer")) return;
  // Launches and loads measure the host as much as the card, and like hosts differ more than like cards.
  const LimitedBy limit = metric_named(row.benchmark).limited_by;
  const bool of_card =
      device_kind(alike.front()->device) == "gpu" && limit != LimitedBy::host && limit != LimitedBy::disk;
  if (alike.size() < (of_card ? 3 : 2 * kMaxSideBySide + 1)) return;
  std::vector<double> values;
  values.reserve(alike.size());
  for (const Member* member : alike) values.push_back(speed_of(member->value.value_or(1), row.unit));
  const double centre = median(values);
  const double allowed = std::max(centre * threshold(of_card ? "outlier_share" : "outlier_share_host"),
                                  robust_deviation(values) * threshold("outlier_deviations"));
  for (const Member* member : alike) {
    const double speed = speed_of(member->value.value_or(1), row.unit);
    if (centre - speed <= allowed) continue;
    double& worst = shortfalls.try_emplace({member->report, member->device, row.benchmark}, 1).first->second;
    worst = std::min(worst, speed / centre);
  }
}

void add_spreads(const Group& group, ComparisonRow& row, Shortfalls& shortfalls) {
  std::map<std::string_view, std::vector<const Member*>> by_hardware;
  for (const Member& member : group) {
    if (member.value && member.gpu != nullptr && !member.gpu->hardware.empty())
      by_hardware[member.gpu->hardware].push_back(&member);
  }
  for (const auto& [hardware, alike] : by_hardware) {
    std::vector<double> values;
    values.reserve(alike.size());
    for (const Member* member : alike) values.push_back(member->value.value_or(0));
    std::ranges::sort(values);
    row.spreads.push_back({std::string(hardware), static_cast<int>(values.size()), values.front(), median(values),
                           values.back(), values});
    find_shortfalls(row, alike, shortfalls);
  }
}

ComparedMachine describe(const std::string& file, const Report& report) {
  const Judgement judgement = judge(report);
  ComparedMachine machine{report.machine.label.empty() ? file : report.machine.label,
                          file,
                          {},
                          report.simulated,
                          report.complete,
                          judgement.verdict};
  for (const Gpu& gpu : report.machine.gpus) machine.gpus.push_back(gpu.name.value_or("unknown GPU"));
  for (const Finding& finding : judgement.findings) {
    if (finding.severity != Severity::note)
      machine.troubles.push_back(finding.code + (finding.device ? " on " + *finding.device : ""));
  }
  return machine;
}

bool has_large_arrays(const Result& result) {
  const Metric& metric = metric_named(result.benchmark);
  // A latency goes on rising with the size, as the TLB covers less of it.
  return metric.minimum_size == MinimumSize::exceeds_cache && metric.unit != "s" &&
         device_kind(result.device) == "gpu" && number_of(result.params, "bytes") >= 512.0 * kMiB;
}

/// The devices whose memory was measured at one large size, as gpubench does. That size goes by the card, and so far
/// past the cache, the rates compare.
std::set<std::string> sized_for_the_card(const Report& report) {
  std::map<std::string, std::set<Scalar>> sizes;
  for (const Result& result : report.results) {
    if (has_large_arrays(result)) sizes[result.device].insert(result.params.at("bytes"));
  }
  std::set<std::string> devices;
  for (const auto& [device, seen] : sizes) {
    if (seen.size() == 1) devices.insert(device);
  }
  return devices;
}

}  // namespace

struct Comparer::State {
  Comparison comparison;
  /// One for each of the comparison's rows, which are in the order of their first appearance.
  std::vector<Group> groups;
  std::map<std::tuple<std::string, std::string, std::string, Params>, size_t, std::less<>> rows;
  std::map<std::tuple<std::string, std::string, Params>, size_t> rows_at_any_size;
  std::map<std::string, size_t> hardware_groups;
  std::deque<Identity> identities;
  std::vector<Report> first_few;

  size_t row_of(const Result& result, bool at_any_size) {
    const std::string kind = device_kind(result.device);
    const auto key = std::tie(result.benchmark, kind, result.unit, result.params);
    if (const auto found = rows.find(key); found != rows.end()) return found->second;
    if (at_any_size) {
      Params unsized = result.params;
      unsized.erase("bytes");
      const auto [place, is_new] =
          rows_at_any_size.try_emplace({result.benchmark, result.unit, unsized}, groups.size());
      if (!is_new) {
        comparison.rows[place->second].params = unsized;
        return place->second;
      }
    }
    groups.emplace_back();
    comparison.rows.push_back({result.benchmark, result.params, result.unit});
    return rows.emplace(key, groups.size() - 1).first->second;
  }
};

Comparer::Comparer() : state_(std::make_unique<State>()) {}
Comparer::~Comparer() = default;

void Comparer::add(const std::string& file, const Report& report) {
  Comparison& comparison = state_->comparison;
  const auto index = static_cast<int>(comparison.machines.size());
  comparison.machines.push_back(describe(file, report));
  comparison.simulated = comparison.simulated || report.simulated;
  if (state_->first_few.size() < kMaxSideBySide) state_->first_few.push_back(report);

  const std::string mark = report.simulated ? " (simulated)" : "";
  std::map<std::string, const Identity*> devices;
  std::vector<std::string> models;
  for (const Card& card : cards_of(report)) {
    models.push_back(card.gpu.name ? card.model() : "unknown GPU");
    devices[card.gpu.id] = &state_->identities.emplace_back(
        Identity{card.gpu.uuid, card.gpu.name, card.gpu.name ? card.model() + mark : ""});
  }
  const Machine& machine = report.machine;
  if (machine.cpu.name) {
    devices["cpu"] = &state_->identities.emplace_back(
        Identity{.hardware = fmt::format("{} on {} cores", *machine.cpu.name,
                                         machine.cpu.usable_cores.value_or(machine.cpu.cores.value_or(0)))});
  }
  if (machine.disk && machine.disk->model)
    devices["disk"] = &state_->identities.emplace_back(Identity{.hardware = *machine.disk->model});
  std::ranges::sort(models);
  const std::string hardware = (models.empty() ? "no GPU" : describe_gpus(models)) + mark;
  const auto [place, is_new] = state_->hardware_groups.try_emplace(hardware, comparison.groups.size());
  if (is_new) comparison.groups.push_back({hardware});
  comparison.groups[place->second].reports.push_back(index);

  const std::set<std::string> sized = sized_for_the_card(report);
  for (const Result& result : report.results) {
    const size_t row = state_->row_of(result, has_large_arrays(result) && sized.contains(result.device));
    const auto device = devices.find(result.device);
    state_->groups[row].push_back({index, result.device, device == devices.end() ? nullptr : device->second,
                                   is_usable(result) ? result.value : std::nullopt,
                                   is_usable(result) ? scatter_of(result, machine) : Scatter{},
                                   result.status == Status::ok ? Status::failed : result.status, result.reason});
  }
}

Comparison Comparer::finish() {
  Comparison comparison = std::move(state_->comparison);
  Shortfalls shortfalls;
  for (size_t i = 0; i < comparison.rows.size(); ++i) {
    const Group group = std::move(state_->groups[i]);
    fill_row(group, comparison.machines, comparison.rows[i]);
    add_spreads(group, comparison.rows[i], shortfalls);
  }
  std::erase_if(comparison.rows, [](const ComparisonRow& row) {
    return row.entries.empty() &&
           std::ranges::all_of(row.missing, [](const MissingEntry& entry) { return entry.status == Status::skipped; });
  });
  for (const auto& [key, share] : shortfalls) {
    const auto& [report, device, benchmark] = key;
    const ComparedMachine& machine = comparison.machines[static_cast<size_t>(report)];
    comparison.outliers.push_back({machine.machine, device, benchmark, machine.file, share});
  }
  for (size_t i = 1; comparison.machines.size() <= kMaxSideBySide && i < comparison.machines.size(); ++i) {
    for (const auto& [what, before, after] : configuration_changes(state_->first_few.front(), state_->first_few[i]))
      comparison.changes.push_back({static_cast<int>(i), comparison.machines[i].machine, what, before, after});
  }
  return comparison;
}

Comparison compare(const std::vector<NamedReport>& reports) {
  Comparer comparer;
  for (const auto& [file, report] : reports) comparer.add(file, report);
  return comparer.finish();
}

std::vector<Regression> regressions_of(const Comparison& comparison, double share) {
  std::vector<Regression> found;
  for (const ComparedMachine& machine : comparison.machines) {
    if (machine.gpus.size() < comparison.machines.front().gpus.size())
      found.push_back({machine.machine, "gpu", kMissingCard});
  }
  for (const ComparisonRow& row : comparison.rows) {
    for (const ComparisonEntry& entry : row.entries) {
      if (entry.clear_loss > share + 1e-9)
        found.push_back({entry.machine, entry.device, row.benchmark, row.params, entry.clear_loss});
    }
    for (const MissingEntry& entry : row.missing) {
      // A worker that dies before it names its cases leaves a row of its own.
      const bool unnamed =
          row.params.empty() && entry.report != 0 && entry.status != Status::skipped && row.missing.front().report != 0;
      if (entry.first_has_figure || unnamed) found.push_back({entry.machine, entry.device, row.benchmark, row.params});
    }
  }
  return found;
}

}  // namespace reports
