#include "reports/views/comparison_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "reports/support/statistics.h"
#include "reports/support/text.h"
#include "reports/support/units.h"
#include "reports/views/comparison_data.h"

namespace reports {

namespace {

/// How one report stands against the first.
struct Standing {
  Table table;
  std::vector<Bar> bars;
  std::map<Change, int> changes;
  /// Each case's speed as a multiple of the first report's, by benchmark and kind of device.
  std::map<std::string, std::vector<double>> speeds;
  int without_figure = 0;
  int too_noisy = 0;
  int only_here = 0;
  int cases_joined = 0;
};

void keep_speed(const ComparisonRow& row, const std::string& device, double ratio, Standing& standing) {
  const char* place = device == "cpu" ? " on the CPU" : device_kind(device) == "gpu" ? " on GPUs" : "";
  standing.speeds[row.benchmark + place].push_back(speed_of(ratio, row.unit));
}

std::vector<Standing> standings_of(const Comparison& comparison) {
  std::vector<Standing> standings(comparison.machines.size());
  for (const ComparisonRow& row : comparison.rows) {
    const std::string name = row.benchmark + " " + describe_case(row.params);
    int last_joined = -1;
    for (const ComparisonEntry& entry : row.entries) {
      Standing& standing = standings[static_cast<size_t>(entry.report)];
      if (!entry.ratio || !entry.change) {
        ++standing.only_here;
        standing.table.rows.push_back(
            {name, entry.device, "", format_quantity(entry.value, row.unit), "", "not in the first"});
        continue;
      }
      if (std::exchange(last_joined, entry.report) != entry.report) ++standing.cases_joined;
      ++(entry.too_noisy ? standing.too_noisy : standing.changes[*entry.change]);
      keep_speed(row, entry.device, *entry.ratio, standing);
      if (constexpr size_t kMaxBars = 24; entry.change != Change::same && standing.bars.size() < kMaxBars) {
        const double speed = 1 - entry.clear_loss;
        standing.bars.push_back({entry.device + " " + row.benchmark, speed, 2, 1,
                                 fmt::format("{}: {}", describe_case(row.params), format_percent(speed)),
                                 speed < 1 ? Tone::bad : Tone::good});
      }
      const std::string device = entry.baseline_device == entry.device
                                     ? entry.device
                                     : entry.device + " vs " + entry.baseline_device.value_or("");
      standing.table.rows.push_back({name, device, format_quantity(entry.value / *entry.ratio, row.unit),
                                     format_quantity(entry.value, row.unit), fmt::format("{:.2f}", *entry.ratio),
                                     entry.too_noisy
                                         ? fmt::format("too noisy (±{})", format_percent(entry.resolution.value_or(0)))
                                         : name_of(*entry.change)});
    }
    for (const MissingEntry& entry : row.missing) {
      Standing& standing = standings[static_cast<size_t>(entry.report)];
      ++standing.without_figure;
      standing.table.rows.push_back({name, entry.device, "", "", "", name_of(entry.status)});
    }
  }
  return standings;
}

std::string tally(Standing& standing, int cases_in_first) {
  std::string text =
      standing.cases_joined == 0
          ? "No case is in both reports."
          : fmt::format("{} faster, {} slower, {} the same within noise.", standing.changes[Change::faster],
                        standing.changes[Change::slower], standing.changes[Change::same]);
  if (standing.too_noisy > 0) {
    text += fmt::format(" {} too noisy to tell: measure both again with --repeat 9, on an idle machine.",
                        standing.too_noisy);
  }
  if (standing.without_figure > 0) text += fmt::format(" {} gave no figure.", standing.without_figure);
  if (standing.only_here > 0) text += fmt::format(" {} not in the first report.", standing.only_here);
  if (const int absent = cases_in_first - standing.cases_joined; absent > 0) {
    text += fmt::format(" {} of the first report not measured here.", counted(absent, "case"));
  }
  return text;
}

Table speed_table(const Standing& standing) {
  Table table{{{"Speed against #1"}, {"Median", true}, {"Lowest", true}, {"Highest", true}, {"Results", true}}};
  for (const auto& [name, speeds] : standing.speeds) {
    const auto [lowest, highest] = std::ranges::minmax(speeds);
    table.rows.push_back({name, format_percent(median(speeds)), format_percent(lowest), format_percent(highest),
                          std::to_string(speeds.size())});
  }
  return table;
}

Table machine_table(const Comparison& comparison) {
  Table table{{{"#", true}, {"Machine"}, {"File"}, {"GPUs"}}};
  for (const ComparedMachine& machine : comparison.machines) {
    table.rows.push_back(
        {std::to_string(table.rows.size() + 1), machine.machine, machine.file,
         fmt::format("{}{}{}", machine.gpus.empty() ? "none" : describe_gpus(machine.gpus),
                     machine.simulated ? " (simulated)" : "", machine.complete ? "" : " (incomplete run)")});
  }
  return table;
}

/// The first rows of a table that could be thousands long.
void add_cut(Table table, Document& document) {
  constexpr size_t kMaxRows = 100;
  const size_t rows = table.rows.size();
  table.rows.resize(std::min(rows, kMaxRows));
  document.add(std::move(table));
  if (rows > kMaxRows) document.add(Paragraph{fmt::format("And {} more, which --format json lists.", rows - kMaxRows)});
}

Banner banner_of(const Comparison& comparison, const std::vector<Standing>& standings) {
  const auto troubled = std::ranges::count_if(
      comparison.machines, [](const ComparedMachine& machine) { return machine.verdict != Verdict::pass; });
  std::vector<std::string> words{counted(std::ssize(comparison.machines), "report")};
  long long slower = 0;
  for (const Standing& standing : standings)
    slower += standing.changes.contains(Change::slower) ? standing.changes.at(Change::slower) : 0;
  if (standings.size() > 1) words.push_back(counted(slower, "result") + " slower than in the first");
  int too_noisy = 0;
  for (const Standing& standing : standings) too_noisy += standing.too_noisy;
  if (too_noisy > 0) words.push_back(fmt::format("{} too noisy to tell", too_noisy));
  words.push_back(counted(std::ssize(comparison.outliers), "outlier"));
  if (troubled > 0) words.push_back(fmt::format("{} without a pass", troubled));
  if (!comparison.unreadable.empty()) words.push_back(counted(std::ssize(comparison.unreadable), "unreadable file"));
  if (comparison.regressions && !comparison.regressions->empty())
    return {
        Tone::bad, "REGRESSION",
        fmt::format("{} past the limit. {}.", counted(std::ssize(*comparison.regressions), "case"), join(words, "; "))};
  const auto is_compared = [](const Standing& standing) { return standing.cases_joined > 0; };
  if (standings.size() > 1 && std::none_of(standings.begin() + 1, standings.end(), is_compared))
    return {Tone::doubtful, "NO CASE IN COMMON", join(words, "; ") + "."};
  const bool calm = troubled == 0 && slower == 0 && comparison.outliers.empty() && comparison.unreadable.empty();
  if (calm && too_noisy > 0) return {Tone::doubtful, "TOO NOISY TO TELL", join(words, "; ") + "."};
  return {calm ? Tone::good : Tone::doubtful, calm ? "NOTHING AMISS" : "LOOK CLOSER", join(words, "; ") + "."};
}

void add_troubles(const Comparison& comparison, Document& document) {
  if (comparison.regressions && !comparison.regressions->empty()) {
    Table table{{{"Machine"}, {"Device"}, {"Lost", true}, {"Case"}}};
    for (const Regression& found : *comparison.regressions) {
      table.rows.push_back(
          {found.machine, found.device, found.loss ? format_percent(*found.loss, 1) : "all",
           found.benchmark == kMissingCard ? "a card is gone" : found.benchmark + " " + describe_case(found.params)});
    }
    document.add(Heading{"Regressions"});
    add_cut(std::move(table), document);
  }
  if (!comparison.outliers.empty()) {
    std::vector<Outlier> worst = comparison.outliers;
    std::ranges::stable_sort(worst, {}, &Outlier::share_of_median);
    Table table{{{"Machine"}, {"Device"}, {"Test"}, {"Share of median", true}, {"File"}}};
    for (const Outlier& outlier : worst)
      table.rows.push_back(
          {outlier.machine, outlier.device, outlier.benchmark, format_percent(outlier.share_of_median), outlier.file});
    document.add(Heading{"Slower than others of their model"});
    add_cut(std::move(table), document);
  }
  Table table{{{"Machine"}, {"File"}, {"Verdict"}, {"Findings"}}};
  for (const Verdict verdict : {Verdict::fail, Verdict::warn, Verdict::incomplete}) {
    for (const ComparedMachine& machine : comparison.machines) {
      if (machine.verdict == verdict)
        table.rows.push_back({machine.machine, machine.file, name_of(verdict), join(machine.troubles)});
    }
  }
  if (!table.rows.empty()) {
    document.add(Heading{"Without a pass"});
    add_cut(std::move(table), document);
  }
  if (comparison.unreadable.empty()) return;
  Table files{{{""}}};
  for (const Unreadable& file : comparison.unreadable) files.rows.push_back({file.reason});
  document.add(Heading{"Files that could not be read"});
  add_cut(std::move(files), document);
}

/// Every device's share of the median, from the slowest to the fastest. A long curve keeps its ends, where the outliers
/// are.
Series ranked(const std::string& name, const FleetSpread& spread) {
  constexpr size_t kEnds = 40;
  const size_t count = spread.values.size();
  Series series{name, {}, count < kEnds};
  for (size_t i = 0; i < count; ++i) {
    if (i < kEnds || i + kEnds >= count || i % (count / 100 + 1) == 0)
      series.points.push_back({100 * static_cast<double>(i) / static_cast<double>(std::max<size_t>(count - 1, 1)),
                               100 * spread.values[i] / spread.median});
  }
  return series;
}

/// For each kind of device, the case of each benchmark that most devices ran, and of those the fastest.
void add_spreads(const Comparison& comparison, bool fleet, Document& document) {
  using Case = std::pair<const ComparisonRow*, const FleetSpread*>;
  std::map<std::string, std::map<std::string, Case>> by_hardware;
  for (const ComparisonRow& row : comparison.rows) {
    // Sixteen bits speak for a card, and copies in both directions would hide one.
    const std::string dtype = text_of(row.params, "dtype");
    if (dtype.ends_with('8') || text_of(row.params, "direction") == "both") continue;
    for (const FleetSpread& spread : row.spreads) {
      Case& kept = by_hardware[spread.hardware].try_emplace(row.benchmark, &row, &spread).first->second;
      if (std::pair(spread.count, spread.median) > std::pair(kept.second->count, kept.second->median))
        kept = {&row, &spread};
    }
  }
  for (const auto& [hardware, cases] : by_hardware) {
    Table table{{{"Case"}, {"Count", true}, {"Lowest", true}, {"Median", true}, {"Highest", true}}};
    Plot plot{"Spread of " + hardware, {"% of the devices, from the lowest figure on"}, {"% of the median"}};
    for (const auto& [benchmark, found] : cases) {
      const auto& [row, spread] = found;
      table.rows.push_back({benchmark + " " + describe_case(row->params), format_number(spread->count),
                            format_quantity(spread->min, row->unit), format_quantity(spread->median, row->unit),
                            format_quantity(spread->max, row->unit)});
      if (spread->count > 2 && row->unit != "s") plot.series.push_back(ranked(benchmark, *spread));
    }
    if (fleet) {
      document.add(Heading{hardware});
      document.add(std::move(table));
    }
    if (!plot.series.empty()) document.add_to_page(std::move(plot));
  }
}

void add_groups(const Comparison& comparison, Document& document) {
  Table table{
      {{"Machines with"}, {"Count", true}, {"Pass", true}, {"Warn", true}, {"Fail", true}, {"Incomplete", true}}};
  for (const HardwareGroup& group : comparison.groups) {
    std::vector<std::string>& row =
        table.rows.emplace_back(std::vector{group.hardware, std::to_string(group.reports.size())});
    for (const Verdict verdict : {Verdict::pass, Verdict::warn, Verdict::fail, Verdict::incomplete}) {
      row.push_back(std::to_string(std::ranges::count_if(group.reports, [&](int report) {
        return comparison.machines[static_cast<size_t>(report)].verdict == verdict;
      })));
    }
  }
  add_cut(std::move(table), document);
}

void add_standing(const Comparison& comparison, size_t report, Standing& standing, int cases_in_first,
                  Document& document) {
  const std::string number = fmt::format("#{}", report + 1);
  document.add(Heading{
      fmt::format("{} {} against #1 {}", number, comparison.machines[report].machine, comparison.machines[0].machine)});
  document.add(Paragraph{tally(standing, cases_in_first), true});
  if (standing.table.rows.size() > standing.speeds.size() && !standing.speeds.empty())
    document.add(speed_table(standing));
  Table changes{{{"Configuration"}, {"#1"}, {number}}};
  for (const Difference& change : comparison.changes) {
    if (change.report == static_cast<int>(report)) changes.rows.push_back({change.what, change.before, change.after});
  }
  changes.rows.empty() ? document.add(Paragraph{"The configuration is the same, as far as both reports tell."})
                       : document.add(std::move(changes));
  if (!standing.bars.empty()) document.add_to_page(Bars{"What changed, with the line at #1", std::move(standing.bars)});
  standing.table.columns = {{"Case"}, {"Device"}, {"#1", true}, {number, true}, {"Ratio", true}, {"Change"}};
  std::ranges::stable_sort(standing.table.rows, {}, [](const auto& row) {
    return std::pair(row.back() == "same", row.back().starts_with("too noisy"));
  });
  if (!standing.table.rows.empty()) document.add(std::move(standing.table));
}

}  // namespace

Document comparison_view(const Comparison& comparison, Format format) {
  Document document{"gpubench comparison"};
  if (format == Format::json) document.json = comparison_json(comparison);
  if (format == Format::csv) document.records = entry_records(comparison);
  if (format == Format::json || format == Format::csv) return document;
  const bool fleet = comparison.machines.size() > kMaxSideBySide;
  std::vector<Standing> standings = fleet ? std::vector<Standing>() : standings_of(comparison);
  document.add(banner_of(comparison, standings));
  if (comparison.simulated) document.add(Paragraph{kSimulatedNotice, true});
  fleet ? add_groups(comparison, document) : document.add(machine_table(comparison));
  add_troubles(comparison, document);
  add_spreads(comparison, fleet, document);
  if (standings.size() == 1) document.add(Paragraph{"There is only one report. Give a second to see what changed."});
  for (size_t i = 1; i < standings.size(); ++i)
    add_standing(comparison, i, standings[i], standings[0].cases_joined, document);
  return document;
}

}  // namespace reports
