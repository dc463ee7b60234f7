#include "reports/views/report_charts.h"

#include <algorithm>
#include <map>

#include "reports/model/figures.h"

namespace reports {
namespace {

/// The highest throughput at each arithmetic intensity: memory bandwidth times the intensity, up to the GEMM rate.
Plot roofline(const std::vector<Card>& cards) {
  Plot plot{.title = "Roofline, from the measured 16-bit GEMM and memory rates",
            .x = {.title = "FLOP per byte", .logarithmic = true},
            .y = {.scale = Scale::quantity, .unit = "FLOP/s", .logarithmic = true}};
  for (const Card& card : cards) {
    const auto gemm = half_precision_throughput(card);
    const auto bandwidth = value_of(memory_bandwidth(card));
    if (!gemm || !bandwidth) continue;
    const double ridge = *gemm / *bandwidth;
    const double left = std::min(10.0, ridge);
    const double right = std::max(1e4, ridge);
    plot.series.push_back({card.gpu.id, {{left, *gemm * left / ridge}, {ridge, *gemm}, {right, *gemm}}});
  }
  return plot;
}

bool belongs_in_chart(const Result& result, const Metric& metric, const SizeChart& chart) {
  const bool matches = result.benchmark == metric.name && result.unit == metric.unit &&
                       std::ranges::includes(result.params, chart.params);
  return matches && is_usable(result) && !shared_the_link(result);
}

/// A curve for each device, through its best result at each size.
Plot rate_by_size(const Report& report, const Metric& metric, const SizeChart& chart) {
  std::map<std::string, std::map<double, double>> curves;  // by device, then by size
  for (const Result& result : report.results) {
    if (!belongs_in_chart(result, metric, chart)) continue;
    const double bytes = number_of(result.params, "bytes").value_or(0);
    if (bytes < 1) continue;
    double& best = curves[result.device].try_emplace(bytes, *result.value).first->second;
    if (speed_of(result) > speed_of(best, result.unit)) best = *result.value;
  }
  Plot plot{.title = chart.title,
            .x = {.title = "size", .scale = Scale::bytes, .logarithmic = true},
            .y = {.scale = Scale::quantity, .unit = metric.unit}};
  for (const auto& [device, curve] : curves) {
    if (curve.size() < 2) continue;
    Series& series = plot.series.emplace_back(Series{device});
    for (const auto& [bytes, rate] : curve) series.points.push_back({bytes, rate});
  }
  return plot;
}

}  // namespace

void add_charts(const Report& report, Document& document) {
  std::vector<Plot> plots{roofline(cards_of(report))};
  for (const Metric& metric : metrics()) {
    for (const SizeChart& chart : metric.charts) plots.push_back(rate_by_size(report, metric, chart));
  }
  std::erase_if(plots, [](const Plot& plot) { return plot.series.empty(); });
  if (!plots.empty()) document.add_html_only(Heading{"Limits"});
  for (Plot& plot : plots) document.add_html_only(std::move(plot));
}

}  // namespace reports
