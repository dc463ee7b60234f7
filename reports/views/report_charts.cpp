#include "reports/views/report_charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "reports/diagnosis/rate_checks.h"
#include "reports/gpu/expected_rates.h"
#include "reports/model/metrics.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

/// A link's bar is held against the link that the card should have, so that a narrow one shows.
RateCheck as_shown(const Card& card, RateCheck check) {
  const PcieLink& link = card.gpu.pcie;
  if (kind_of(*check.result) != MetricKind::host_copy || !link.slot_width || !link.max_width) return check;
  const int lanes =
      std::min({*link.slot_width, *link.max_width, card.spec != nullptr ? card.spec->pcie_width : *link.max_width});
  const double factor =
      std::max(1.0, expected_copy_rate(std::max(link.gen, link.max_gen), lanes).value_or(0) / check.usual);
  return {check.title, check.result, check.peak * factor, check.usual * factor, check.least * factor};
}

std::vector<RateCheck> shown_checks(const Card& card) {
  std::vector<RateCheck> checks = rate_checks_of(card);
  for (RateCheck& check : checks) check = as_shown(card, check);
  return checks;
}

std::string figure(const std::optional<double>& value, const char* unit) {
  return value ? fmt::format("{:.0f}{}", *value, unit) : "unknown";
}

std::string errors_text(const ErrorCounts& errors) {
  const auto count = [](const std::optional<int64_t>& value) { return value ? std::to_string(*value) : "?"; };
  return fmt::format("{}, {}, {}", count(errors.ecc_corrected), count(errors.ecc_uncorrected),
                     count(errors.pcie_replays));
}

void add_soak_table(const Report& report, Document& document) {
  Table table{{{"Card"},
               {"At first", true},
               {"Sustained", true},
               {"Kept", true},
               {"Throttled"},
               {"Hottest", true},
               {"Draw", true},
               {"Errors"}}};
  double seconds = 0;
  for (const Timeline& timeline : report.soaks) {
    const auto soak = summary_of(timeline);
    if (!soak) continue;
    seconds = std::max(seconds, timeline.points.back().t_s);
    const bool told =
        std::ranges::any_of(timeline.points, [](const SoakPoint& point) { return point.sm_clock_mhz.has_value(); });
    table.rows.push_back({timeline.device, format_quantity(soak->first_rate, "FLOP/s"),
                          format_quantity(soak->sustained_rate, "FLOP/s"), format_percent(1 - soak->slowdown()),
                          soak->throttle_s ? "after " + figure(soak->throttle_s, " s")
                          : told           ? "no"
                                           : "unknown",
                          figure(soak->hottest_c, " C"), figure(soak->power_w, " W"), errors_text(timeline.errors)});
  }
  if (table.rows.empty()) return;
  document.add(Heading{fmt::format("Soak of {:.0f} s{}", seconds, report.soaks.front().burst ? ", in bursts" : "")});
  document.add(std::move(table));
  document.add(Paragraph{
      "Errors are new ones: corrected ECC, uncorrected ECC and PCIe replays; ? where the card keeps no count." +
      std::string(seconds < 180 ? " A soak this short says little about heat." : "")});
}

void add_memtest_coverage(const Report& report, Document& document) {
  Facts facts;
  for (const Card& card : cards_of(report)) {
    const auto passed = [](const Result* result) {
      return kind_of(*result) == MetricKind::memtest && is_usable(*result);
    };
    const auto first = std::ranges::find_if(card.results, passed);
    if (first == card.results.end()) continue;
    const auto detail = [&first](const char* key) { return number_of((*first)->details, key).value_or(0); };
    facts.rows.emplace_back(card.gpu.id,
                            fmt::format("{} tested: {} of its memory, and {} of what was free. {} passed",
                                        format_size(detail("tested_bytes")), format_percent(detail("coverage"), 1),
                                        format_percent(detail("coverage_of_free"), 1),
                                        counted(std::ranges::count_if(card.results, passed), "pattern")));
  }
  if (facts.rows.empty()) return;
  document.add(Heading{"Memory test"});
  document.add(std::move(facts));
}

std::vector<Plot> soak_plots(const Report& report) {
  using Reading = std::optional<double> SoakPoint::*;
  std::vector<Plot> plots;
  for (const auto& [reading, title, axis] : std::vector<std::tuple<Reading, const char*, Axis>>{
           {&SoakPoint::rate, "Speed while working", {"", Scale::quantity, "FLOP/s"}},
           {&SoakPoint::temperature_c, "Temperature", {"C"}},
           {&SoakPoint::sm_clock_mhz, "Clock", {"MHz"}},
           {&SoakPoint::power_w, "Power", {"W"}},
           {&SoakPoint::fan_percent, "Fan", {"% of full speed"}}}) {
    Plot plot{title, {"minutes"}, axis};
    for (const Timeline& timeline : report.soaks) {
      Series series{timeline.device};
      for (const SoakPoint& point : timeline.points) {
        if (const auto& value = point.*reading) series.points.push_back({point.t_s / 60, *value});
      }
      if (!series.points.empty()) plot.series.push_back(std::move(series));
    }
    if (!plot.series.empty()) plots.push_back(std::move(plot));
  }
  return plots;
}

/// The most that work of each intensity can reach: memory's rate times the intensity, up to the GEMM rate.
Plot roofline(const std::vector<Card>& cards) {
  Plot plot{"Roofline, from the measured 16-bit GEMM and memory rates",
            {"FLOP for each byte", Scale::plain, "", true},
            {"", Scale::quantity, "FLOP/s", true}};
  for (const Card& card : cards) {
    const auto gemm = half_precision_throughput(card);
    const auto memory = value_of(memory_bandwidth(card));
    if (!gemm || !memory) continue;
    const double top = *gemm;
    const double ridge = top / *memory;
    const double from = std::min(10.0, ridge);
    plot.series.push_back({card.gpu.id, {{from, top * from / ridge}, {ridge, top}, {std::max(1e4, ridge), top}}});
  }
  return plot;
}

/// A curve for each device.
Plot rate_by_size(const Report& report, const Metric& metric, const SizeChart& chart) {
  std::map<std::string, std::map<double, double>> curves;
  for (const Result& result : report.results) {
    const bool belongs = result.benchmark == metric.name && std::ranges::includes(result.params, chart.params);
    if (!belongs || !is_usable(result) || result.unit != metric.unit || shared_the_link(result)) continue;
    const auto bytes = number_of(result.params, "bytes");
    if (!bytes || *bytes < 1) continue;
    double& best = curves[result.device].try_emplace(*bytes, *result.value).first->second;
    if (speed_of(result) > speed_of(best, result.unit)) best = *result.value;
  }
  Plot plot{chart.title, {"size", Scale::bytes, "", true}, {"", Scale::quantity, metric.unit}};
  for (const auto& [device, curve] : curves) {
    if (curve.size() < 2) continue;
    Series& series = plot.series.emplace_back(Series{device});
    for (const auto& [bytes, rate] : curve) series.points.push_back({bytes, rate});
  }
  return plot;
}

std::string link_text(const std::optional<int>& gen, const std::optional<int>& width) {
  return gen && width ? fmt::format(", Gen{} x{}", *gen, *width) : "";
}

/// A tree of NUMA nodes, bridges and cards. Sorting the paths puts those with a common start together.
Diagram topology(const Machine& machine) {
  std::vector<std::vector<std::string>> paths;
  for (const Gpu& gpu : machine.gpus) {
    std::vector<std::string>& path =
        paths.emplace_back(1, gpu.numa_node ? fmt::format("CPU, NUMA node {}", *gpu.numa_node) : "CPU");
    for (size_t i = 0; i + 1 < std::min<size_t>(gpu.pcie.path.size(), 16); ++i) {
      const PcieHop& hop = gpu.pcie.path[i];
      path.push_back("bridge " + hop.address + link_text(hop.gen, hop.width));
    }
    path.push_back(fmt::format("{}: {}{}", gpu.id, describe_gpus({gpu.name.value_or("unknown GPU")}).substr(3),
                               link_text(gpu.pcie.gen, gpu.pcie.width)));
  }
  std::ranges::sort(paths);
  Diagram diagram;
  std::vector<std::string> previous;
  for (const auto& path : paths) {
    for (auto step = std::ranges::mismatch(path, previous).in1; step != path.end(); ++step) {
      const auto depth = static_cast<size_t>(step - path.begin());
      diagram.lines.push_back(depth == 0 ? *step : std::string(2 * depth - 2, ' ') + "└ " + *step);
    }
    previous = path;
  }
  return diagram;
}

}  // namespace

void add_rate_checks(const Report& report, Document& document) {
  // Where the line for "normal" stands on each track.
  constexpr double kTrack = 1.25;
  std::vector<Bars> all;
  for (const Card& card : cards_of(report)) {
    Bars bars{fmt::format("{}: {}", card.gpu.id, card.model())};
    for (const RateCheck& check : shown_checks(card)) {
      const std::string& unit = check.result->unit;
      bars.bars.push_back({check.title, check.value(), kTrack * check.usual, check.usual,
                           fmt::format("{}, {} of normal{}", format_quantity(check.value(), unit),
                                       format_percent(check.value() / check.usual), check.is_low() ? ": LOW" : ""),
                           check.is_low() ? Tone::bad : Tone::good});
    }
    if (!bars.bars.empty()) all.push_back(std::move(bars));
  }
  if (all.empty()) return;
  document.add(Heading{"Measured against normal, which the line marks"});
  for (Bars& bars : all) document.add(std::move(bars));
}

Json rate_checks_json(const Report& report) {
  Json list = Json::array();
  for (const Card& card : cards_of(report)) {
    for (const RateCheck& check : shown_checks(card)) {
      list.push_back({{"device", card.gpu.id},
                      {"benchmark", check.result->benchmark},
                      {"params", write_json(check.result->params)},
                      {"unit", check.result->unit},
                      {"measured", check.value()},
                      {"expected", check.usual},
                      {"least", check.least},
                      {"peak", check.peak}});
    }
  }
  return list;
}

void add_endurance(const Report& report, Document& document) {
  add_memtest_coverage(report, document);
  add_soak_table(report, document);
  for (Plot& plot : soak_plots(report)) document.add_to_page(std::move(plot));
}

void add_charts(const Report& report, Document& document) {
  std::vector<Plot> plots{roofline(cards_of(report))};
  for (const Metric& metric : metrics()) {
    for (const SizeChart& chart : metric.charts) plots.push_back(rate_by_size(report, metric, chart));
  }
  std::erase_if(plots, [](const Plot& plot) { return plot.series.empty(); });
  if (!plots.empty()) document.add_to_page(Heading{"Limits"});
  for (Plot& plot : plots) document.add_to_page(std::move(plot));
  if (report.machine.gpus.empty()) return;
  document.add_to_page(Heading{"Topology"});
  document.add_to_page(topology(report.machine));
}

}  // namespace reports
