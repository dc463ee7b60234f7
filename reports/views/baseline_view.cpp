#include "reports/views/baseline_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "reports/support/statistics.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

constexpr size_t kMaxBars = 24;

std::string speed_label(const std::string& benchmark, const std::string& device) {
  if (device == "cpu") return benchmark + " on the CPU";
  if (device_kind(device) == "gpu") return benchmark + " on GPUs";
  return benchmark;
}

void count_change(const ComparisonEntry& entry, BaselineDiff& diff) {
  if (entry.too_noisy) {
    ++diff.too_noisy;
  } else if (entry.change == Change::faster) {
    ++diff.faster;
  } else if (entry.change == Change::slower) {
    ++diff.slower;
  } else {
    ++diff.same;
  }
}

Bar change_bar(const ComparisonRow& row, const ComparisonEntry& entry) {
  const double speed = 1 - entry.significant_loss;
  const Tone tone = speed < 1 ? Tone::bad : Tone::good;
  return {.label = entry.device + " " + row.benchmark,
          .value = speed,
          .full = 2,
          .mark = 1,
          .text = fmt::format("{}: {}", describe_case(row.params), format_percent(speed)),
          .tone = tone};
}

std::string describe_devices(const ComparisonEntry& entry) {
  if (entry.baseline_device == entry.device) return entry.device;
  return entry.device + " vs " + entry.baseline_device.value_or("");
}

std::string describe_change(const ComparisonEntry& entry) {
  if (entry.too_noisy) return fmt::format("too noisy (±{})", format_percent(entry.resolution.value_or(0)));
  return name_of(*entry.change);
}

/// `entry` must have a ratio and a change.
void add_compared_entry(const ComparisonRow& row, const std::string& case_name, const ComparisonEntry& entry,
                        BaselineDiff& diff) {
  const double ratio = *entry.ratio;
  count_change(entry, diff);
  diff.speeds[speed_label(row.benchmark, entry.device)].push_back(speed_of(ratio, row.unit));
  if (entry.change != Change::same && diff.bars.size() < kMaxBars) diff.bars.push_back(change_bar(row, entry));
  diff.rows.push_back({case_name, describe_devices(entry), format_quantity(entry.value / ratio, row.unit),
                       format_quantity(entry.value, row.unit), fmt::format("{:.2f}", ratio), describe_change(entry)});
}

void add_case(const ComparisonRow& row, std::vector<BaselineDiff>& diffs) {
  const std::string name = row.benchmark + " " + describe_case(row.params);
  // A report has an entry for each device, one after another, but the case counts once.
  int last_counted_report = -1;
  for (const ComparisonEntry& entry : row.entries) {
    BaselineDiff& diff = diffs[static_cast<size_t>(entry.report)];
    if (!entry.ratio || !entry.change) {
      ++diff.not_in_baseline;
      diff.rows.push_back({name, entry.device, "", format_quantity(entry.value, row.unit), "", "not in the first"});
      continue;
    }
    if (entry.report != last_counted_report) ++diff.cases_in_common;
    last_counted_report = entry.report;
    add_compared_entry(row, name, entry, diff);
  }
  for (const MissingEntry& entry : row.missing) {
    BaselineDiff& diff = diffs[static_cast<size_t>(entry.report)];
    ++diff.without_value;
    diff.rows.push_back({name, entry.device, "", "", "", name_of(entry.status)});
  }
}

std::string describe_counts(const BaselineDiff& diff, int baseline_cases) {
  std::string text = "No case is in both reports.";
  if (diff.cases_in_common > 0)
    text = fmt::format("{} faster, {} slower, {} the same within noise.", diff.faster, diff.slower, diff.same);
  if (diff.too_noisy > 0)
    text +=
        fmt::format(" {} too noisy to tell: measure both again with --repeat 9, on an idle machine.", diff.too_noisy);
  if (diff.without_value > 0) text += fmt::format(" {} gave no result.", diff.without_value);
  if (diff.not_in_baseline > 0) text += fmt::format(" {} not in the first report.", diff.not_in_baseline);
  if (const int absent = baseline_cases - diff.cases_in_common; absent > 0)
    text += fmt::format(" {} of the first report not measured here.", counted(absent, "case"));
  return text;
}

void add_speed_summary(const BaselineDiff& diff, Document& document) {
  // With one result for each benchmark, the summary would only repeat the table of results.
  if (diff.speeds.empty() || diff.rows.size() <= diff.speeds.size()) return;
  Table table{{{"Speed against #1"}, {"Median", true}, {"Lowest", true}, {"Highest", true}, {"Results", true}}};
  for (const auto& [name, speeds] : diff.speeds) {
    const auto [lowest, highest] = std::ranges::minmax(speeds);
    table.rows.push_back({name, format_percent(median(speeds)), format_percent(lowest), format_percent(highest),
                          std::to_string(speeds.size())});
  }
  document.add(std::move(table));
}

std::string report_number(size_t report) { return fmt::format("#{}", report + 1); }

void add_configuration_changes(const Comparison& comparison, size_t report, Document& document) {
  Table table{{{"Configuration"}, {"#1"}, {report_number(report)}}};
  for (const ConfigurationChange& change : comparison.changes) {
    if (change.report == static_cast<int>(report)) table.rows.push_back({change.what, change.before, change.after});
  }
  if (table.rows.empty()) {
    document.add(Paragraph{"The reports show no change in the configuration."});
  } else {
    document.add(std::move(table));
  }
}

/// Changed results come first, then the noisy ones, and then the unchanged.
Table result_table(std::vector<std::vector<std::string>> rows, size_t report) {
  std::ranges::stable_sort(rows, {}, [](const auto& row) {
    const std::string& change = row.back();
    return std::pair(change == "same", change.starts_with("too noisy"));
  });
  return {.columns = {{"Case"}, {"Device"}, {"#1", true}, {report_number(report), true}, {"Ratio", true}, {"Change"}},
          .rows = std::move(rows)};
}

}  // namespace

std::vector<BaselineDiff> baseline_diffs(const Comparison& comparison) {
  std::vector<BaselineDiff> diffs(comparison.machines.size());
  for (const ComparisonRow& row : comparison.rows) add_case(row, diffs);
  return diffs;
}

void add_baseline_diffs(const Comparison& comparison, std::vector<BaselineDiff> diffs, Document& document) {
  if (diffs.size() == 1) document.add(Paragraph{"There is only one report. Give a second to see what changed."});
  for (size_t report = 1; report < diffs.size(); ++report) {
    BaselineDiff& diff = diffs[report];
    document.add(Heading{fmt::format("{} {} against #1 {}", report_number(report), comparison.machines[report].machine,
                                     comparison.machines.front().machine)});
    document.add(Paragraph{describe_counts(diff, diffs.front().cases_in_common), true});
    add_speed_summary(diff, document);
    add_configuration_changes(comparison, report, document);
    if (!diff.bars.empty()) document.add_html_only(Bars{"What changed, with the line at #1", std::move(diff.bars)});
    if (!diff.rows.empty()) document.add(result_table(std::move(diff.rows), report));
  }
}

}  // namespace reports
