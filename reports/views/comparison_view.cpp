#include "reports/views/comparison_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "reports/support/text.h"
#include "reports/support/units.h"
#include "reports/views/baseline_view.h"
#include "reports/views/comparison_data.h"
#include "reports/views/fleet_view.h"

namespace reports {
namespace {

/// Counts over all reports.
struct Totals {
  long long slower = 0;
  long long too_noisy = 0;
  long long reports_without_pass = 0;
  bool no_case_in_common = false;
};

Totals totals_of(const Comparison& comparison, const std::vector<BaselineDiff>& diffs) {
  Totals totals;
  for (const BaselineDiff& diff : diffs) {
    totals.slower += diff.slower;
    totals.too_noisy += diff.too_noisy;
  }
  totals.reports_without_pass = std::ranges::count_if(
      comparison.machines, [](const ComparedMachine& machine) { return machine.verdict != Verdict::pass; });
  const auto shares_a_case = [](const BaselineDiff& diff) { return diff.cases_in_common > 0; };
  totals.no_case_in_common = diffs.size() > 1 && std::none_of(diffs.begin() + 1, diffs.end(), shares_a_case);
  return totals;
}

std::string describe_totals(const Comparison& comparison, const Totals& totals) {
  std::vector<std::string> phrases{counted(std::ssize(comparison.machines), "report")};
  if (comparison.machines.size() > 1 && !comparison.is_fleet())
    phrases.push_back(counted(totals.slower, "result") + " slower than in the first");
  if (totals.too_noisy > 0) phrases.push_back(fmt::format("{} too noisy to tell", totals.too_noisy));
  phrases.push_back(counted(std::ssize(comparison.outliers), "outlier"));
  if (totals.reports_without_pass > 0) phrases.push_back(fmt::format("{} did not pass", totals.reports_without_pass));
  if (!comparison.unreadable.empty()) phrases.push_back(counted(std::ssize(comparison.unreadable), "unreadable file"));
  return join(phrases, "; ") + ".";
}

Banner banner_of(const Comparison& comparison, const Totals& totals) {
  const std::string summary = describe_totals(comparison, totals);
  if (comparison.has_regressions()) {
    const std::string cases = counted(std::ssize(*comparison.regressions), "case");
    return {Tone::bad, "REGRESSION", cases + " past the limit. " + summary};
  }
  if (totals.no_case_in_common) return {Tone::doubtful, "NO CASE IN COMMON", summary};
  const bool has_problems = totals.reports_without_pass > 0 || totals.slower > 0 || !comparison.outliers.empty() ||
                            !comparison.unreadable.empty();
  if (has_problems) return {Tone::doubtful, "NEEDS ATTENTION", summary};
  if (totals.too_noisy > 0) return {Tone::doubtful, "TOO NOISY TO TELL", summary};
  return {Tone::good, "NO PROBLEMS FOUND", summary};
}

std::string describe_hardware(const ComparedMachine& machine) {
  std::string text = machine.gpus.empty() ? "none" : describe_gpus(machine.gpus);
  if (machine.simulated) text += " (simulated)";
  if (!machine.complete) text += " (incomplete run)";
  return text;
}

Table machine_table(const Comparison& comparison) {
  Table table{{{"#", true}, {"Machine"}, {"File"}, {"GPUs"}}};
  for (const ComparedMachine& machine : comparison.machines) {
    table.rows.push_back(
        {std::to_string(table.rows.size() + 1), machine.machine, machine.file, describe_hardware(machine)});
  }
  return table;
}

Table regression_table(const std::vector<Regression>& regressions) {
  Table table{{{"Machine"}, {"Device"}, {"Lost", true}, {"Case"}}};
  for (const Regression& regression : regressions) {
    const std::string loss = regression.loss ? format_percent(*regression.loss, 1) : "all";
    std::string name = regression.benchmark + " " + describe_case(regression.params);
    if (regression.benchmark == kMissingGpu) name = "a GPU is missing";
    table.rows.push_back({regression.machine, regression.device, loss, name});
  }
  return table;
}

Table outlier_table(std::vector<Outlier> outliers) {
  std::ranges::stable_sort(outliers, {}, &Outlier::share_of_median);
  Table table{{{"Machine"}, {"Device"}, {"Test"}, {"Share of median", true}, {"File"}}};
  for (const Outlier& outlier : outliers) {
    table.rows.push_back(
        {outlier.machine, outlier.device, outlier.benchmark, format_percent(outlier.share_of_median), outlier.file});
  }
  return table;
}

Table not_passed_table(const std::vector<ComparedMachine>& machines) {
  Table table{{{"Machine"}, {"File"}, {"Verdict"}, {"Findings"}}};
  for (const Verdict verdict : {Verdict::fail, Verdict::warn, Verdict::incomplete}) {
    for (const ComparedMachine& machine : machines) {
      if (machine.verdict == verdict)
        table.rows.push_back({machine.machine, machine.file, name_of(verdict), join(machine.problems)});
    }
  }
  return table;
}

Table unreadable_table(const std::vector<UnreadableFile>& files) {
  Table table{{{""}}};
  for (const UnreadableFile& file : files) table.rows.push_back({file.reason});
  return table;
}

/// Adds the first rows of a table that could have thousands.
void add_truncated(Table table, Document& document) {
  constexpr size_t kMaxRows = 100;
  const size_t rows = table.rows.size();
  table.rows.resize(std::min(rows, kMaxRows));
  document.add(std::move(table));
  if (rows > kMaxRows) document.add(Paragraph{fmt::format("And {} more, which --format json lists.", rows - kMaxRows)});
}

void add_section_unless_empty(const std::string& heading, Table table, Document& document) {
  if (table.rows.empty()) return;
  document.add(Heading{heading});
  add_truncated(std::move(table), document);
}

void add_problems(const Comparison& comparison, Document& document) {
  if (comparison.regressions)
    add_section_unless_empty("Regressions", regression_table(*comparison.regressions), document);
  add_section_unless_empty("Slower than others of their model", outlier_table(comparison.outliers), document);
  add_section_unless_empty("Machines that did not pass", not_passed_table(comparison.machines), document);
  add_section_unless_empty("Files that could not be read", unreadable_table(comparison.unreadable), document);
}

void add_blocks(const Comparison& comparison, Document& document) {
  std::vector<BaselineDiff> diffs;
  if (!comparison.is_fleet()) diffs = baseline_diffs(comparison);
  document.add(banner_of(comparison, totals_of(comparison, diffs)));
  if (comparison.simulated) document.add(Paragraph{kSimulatedNotice, true});
  if (comparison.is_fleet()) {
    add_truncated(hardware_group_table(comparison), document);
  } else {
    document.add(machine_table(comparison));
  }
  add_problems(comparison, document);
  add_spreads(comparison, document);
  add_baseline_diffs(comparison, std::move(diffs), document);
}

}  // namespace

Document comparison_view(const Comparison& comparison, Format format) {
  Document document{"gpubench comparison"};
  if (format == Format::json) {
    document.json = comparison_json(comparison);
  } else if (format == Format::csv) {
    document.records = entry_records(comparison);
  } else {
    add_blocks(comparison, document);
  }
  return document;
}

}  // namespace reports
