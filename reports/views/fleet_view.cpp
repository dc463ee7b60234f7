#include "reports/views/fleet_view.h"

#include <algorithm>
#include <map>
#include <utility>

#include "reports/support/units.h"

namespace reports {
namespace {

/// Each device's value as a percentage of the median, in rising order. A long curve is thinned out, except at its
/// ends, where the outliers are.
Series percentile_curve(const std::string& name, const FleetSpread& spread) {
  constexpr size_t kPointsAtEachEnd = 40;
  const size_t count = spread.values.size();
  const size_t stride = count / 100 + 1;
  const auto last = static_cast<double>(std::max<size_t>(count - 1, 1));
  Series series{.name = name, .dots = count < kPointsAtEachEnd};
  for (size_t i = 0; i < count; ++i) {
    const bool near_an_end = i < kPointsAtEachEnd || i + kPointsAtEachEnd >= count;
    if (near_an_end || i % stride == 0)
      series.points.push_back({100 * static_cast<double>(i) / last, 100 * spread.values[i] / spread.median});
  }
  return series;
}

struct CaseSpread {
  const ComparisonRow* row;
  const FleetSpread* spread;
};

using CasesByBenchmark = std::map<std::string, CaseSpread>;

/// 16-bit rates describe a GPU better than 8-bit ones, and copies in both directions would hide one slow direction.
bool is_typical_case(const Params& params) {
  return !text_of(params, "dtype").ends_with('8') && text_of(params, "direction") != "both";
}

/// For each model and benchmark, the case that the most devices ran, and of those the one with the highest median.
std::map<std::string, CasesByBenchmark> main_cases_by_hardware(const Comparison& comparison) {
  std::map<std::string, CasesByBenchmark> by_hardware;
  for (const ComparisonRow& row : comparison.rows) {
    if (!is_typical_case(row.params)) continue;
    for (const FleetSpread& spread : row.spreads) {
      const CaseSpread candidate{&row, &spread};
      CaseSpread& best = by_hardware[spread.hardware].try_emplace(row.benchmark, candidate).first->second;
      if (std::pair(spread.count, spread.median) > std::pair(best.spread->count, best.spread->median)) best = candidate;
    }
  }
  return by_hardware;
}

Table spread_table(const CasesByBenchmark& cases) {
  Table table{{{"Case"}, {"Count", true}, {"Lowest", true}, {"Median", true}, {"Highest", true}}};
  for (const auto& [benchmark, main_case] : cases) {
    const auto& [row, spread] = main_case;
    table.rows.push_back({benchmark + " " + describe_case(row->params), format_number(spread->count),
                          format_quantity(spread->min, row->unit), format_quantity(spread->median, row->unit),
                          format_quantity(spread->max, row->unit)});
  }
  return table;
}

Plot spread_plot(const std::string& hardware, const CasesByBenchmark& cases) {
  Plot plot{"Spread of " + hardware, {"% of the devices, slowest first"}, {"% of the median"}};
  for (const auto& [benchmark, main_case] : cases) {
    const auto& [row, spread] = main_case;
    if (spread->count > 2 && row->unit != "s") plot.series.push_back(percentile_curve(benchmark, *spread));
  }
  return plot;
}

}  // namespace

Table hardware_group_table(const Comparison& comparison) {
  Table table{
      {{"Machines with"}, {"Count", true}, {"Pass", true}, {"Warn", true}, {"Fail", true}, {"Incomplete", true}}};
  for (const HardwareGroup& group : comparison.groups) {
    std::map<Verdict, int> counts;
    for (const int report : group.reports) ++counts[comparison.machines[static_cast<size_t>(report)].verdict];
    table.rows.push_back({group.hardware, std::to_string(group.reports.size()), std::to_string(counts[Verdict::pass]),
                          std::to_string(counts[Verdict::warn]), std::to_string(counts[Verdict::fail]),
                          std::to_string(counts[Verdict::incomplete])});
  }
  return table;
}

void add_spreads(const Comparison& comparison, Document& document) {
  for (const auto& [hardware, cases] : main_cases_by_hardware(comparison)) {
    if (comparison.is_fleet()) {
      document.add(Heading{hardware});
      document.add(spread_table(cases));
    }
    if (Plot plot = spread_plot(hardware, cases); !plot.series.empty()) document.add_html_only(std::move(plot));
  }
}

}  // namespace reports
