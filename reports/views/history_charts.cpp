#include "reports/views/history_charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "reports/support/text.h"
#include "reports/support/timestamps.h"
#include "reports/support/units.h"

namespace reports {
namespace {

using SeriesList = std::vector<const HistorySeries*>;

constexpr size_t kMaxChartRows = 4;

double first_level(const HistorySeries& series) {
  return series.found.changes.empty() ? median(series.values) : series.found.changes.front().before;
}

/// The speed of each run as a share of the first level.
std::vector<double> shares_of(const HistorySeries& series) {
  const double first = speed_of(first_level(series), series.unit);
  std::vector<double> shares(series.values.size());
  std::ranges::transform(series.values, shares.begin(),
                         [&](double value) { return speed_of(value, series.unit) / first; });
  return shares;
}

/// The scale is at least 25% high, so that noise does not look like a change.
std::string sparkline(const HistorySeries& series) {
  constexpr std::array kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr size_t kMaxWidth = 24;
  const std::vector<double> shares = shares_of(series);
  const auto width = static_cast<std::ptrdiff_t>(std::min(shares.size(), kMaxWidth));
  std::vector<double> columns;
  columns.reserve(static_cast<size_t>(width));
  for (std::ptrdiff_t column = 0; column < width; ++column) {
    columns.push_back(median({shares.begin() + column * std::ssize(shares) / width,
                              shares.begin() + (column + 1) * std::ssize(shares) / width}));
  }
  const double low = std::min(std::ranges::min(columns), 0.82);
  const double high = std::max(std::ranges::max(columns), 1.07);
  std::string line;
  for (const double share : columns)
    line += kBars.at(static_cast<size_t>(std::lround((share - low) / (high - low) * (kBars.size() - 1))));
  return line;
}

/// Those that changed come first, and then one of each benchmark.
SeriesList series_to_show(const History& history, size_t device) {
  SeriesList all;
  for (const HistorySeries& series : history.series) {
    if (series.device == device) all.push_back(&series);
  }
  const auto is_minor = [](const HistorySeries* series) { return series->title.empty(); };
  if (!std::ranges::all_of(all, is_minor)) std::erase_if(all, is_minor);
  std::ranges::stable_sort(all, std::greater(), [](const HistorySeries* series) {
    const bool is_bf16 = text_of(series->params, "dtype") == "bf16";
    return std::tuple(!series->found.changes.empty(), series->runs.size(), is_bf16, series->runs.back());
  });
  SeriesList shown;
  for (const size_t of_one_benchmark : {1, 2}) {
    for (const HistorySeries* series : all) {
      const auto siblings = std::ranges::count(shown, series->benchmark, &HistorySeries::benchmark);

      if (static_cast<size_t>(siblings) < of_one_benchmark && shown.size() < kMaxChartRows &&
          std::ranges::count(shown, series) == 0)
        shown.push_back(series);
    }
  }
  std::ranges::sort(shown);
  return shown;
}

std::string describe_change(const HistorySeries& series) {
  if (series.found.changes.empty()) return "";
  const double ratio = speed_of(present_level(series), series.unit) / speed_of(first_level(series), series.unit);
  return fmt::format("{:+.0f}%", (ratio - 1) * 100);
}

Table table_of(const SeriesList& shown) {
  Table table{{{"Figure"}, {"Runs", true}, {"Over time"}, {"Latest", true}, {"Level", true}, {"Change", true}}};
  for (const HistorySeries* series : shown) {
    table.rows.push_back({name_of_series(*series), format_number(static_cast<double>(series->values.size())),
                          sparkline(*series), format_quantity(series->values.back(), series->unit),
                          format_quantity(present_level(*series), series->unit), describe_change(*series)});
  }
  return table;
}

Plot plot_of(const History& history, const SeriesList& shown) {
  Plot plot{"Speed", {.scale = Scale::date}, {.title = "% of the first level", .includes_zero = false}};
  for (const HistorySeries* series : shown) {
    Series& curve = plot.series.emplace_back(Series{name_of_series(*series)});
    const std::vector<double> shares = shares_of(*series);
    for (size_t i = 0; i < shares.size(); ++i)
      curve.points.push_back(
          {static_cast<double>(history.runs[series->runs[i]].time) / kSecondsPerDay, shares[i] * 100});
  }
  return plot;
}

std::string title_of(const History& history, const HistoryDevice& device) {
  std::vector<std::string> facts{device.name, device.uuid.value_or("")};
  if (device.simulated && device_kind(device.id) == "gpu") facts.emplace_back("simulated");
  if (device.uuid && device.last_run + 1 < history.runs.size())
    facts.push_back("last seen " + utc_date(history.runs[device.last_run].time));
  std::erase(facts, "");
  if (facts.empty()) return short_name(history, device);
  return short_name(history, device) + ": " + join(facts);
}

}  // namespace

std::string short_name(const History& history, const HistoryDevice& device) {
  const std::string name = device.id == "gpu" ? "all cards together" : device.id;
  const auto is_namesake = [&device](const HistoryDevice& other) {
    return other.id == device.id && other.machine != device.machine;
  };
  return std::ranges::any_of(history.devices, is_namesake) ? name + " of " + device.machine : name;
}

std::string name_of_series(const HistorySeries& series) {
  return series.title.empty() ? trim(series.benchmark + " " + describe_case(series.params)) : series.title;
}

double present_level(const HistorySeries& series) {
  return series.found.changes.empty() ? median(series.values) : series.found.changes.back().after;
}

void add_device_charts(const History& history, Document& document) {
  for (size_t device = 0; device < history.devices.size(); ++device) {
    const SeriesList shown = series_to_show(history, device);
    if (shown.empty()) continue;
    document.add(Heading{title_of(history, history.devices[device])});
    document.add(table_of(shown));
    document.add_html_only(plot_of(history, shown));
  }
}

}  // namespace reports
