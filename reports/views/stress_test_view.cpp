#include "reports/views/stress_test_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/model/card.h"
#include "reports/model/metrics.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

bool is_passed_memtest(const Result* result) { return kind_of(*result) == MetricKind::memtest && is_usable(*result); }

std::string describe_coverage(const Result& memtest, long long patterns) {
  const auto detail = [&memtest](const char* key) { return number_of(memtest.details, key).value_or(0); };
  return fmt::format("{} tested: {} of its memory, and {} of what was free. {} passed",
                     format_size(detail("tested_bytes")), format_percent(detail("coverage"), 1),
                     format_percent(detail("coverage_of_free"), 1), counted(patterns, "pattern"));
}

void add_memtest_coverage(const Report& report, Document& document) {
  Facts facts;
  for (const Card& card : cards_of(report)) {
    const auto first = std::ranges::find_if(card.results, is_passed_memtest);
    if (first == card.results.end()) continue;
    const auto patterns = std::ranges::count_if(card.results, is_passed_memtest);
    facts.rows.emplace_back(card.gpu.id, describe_coverage(**first, patterns));
  }
  if (facts.rows.empty()) return;
  document.add(Heading{"Memory test"});
  document.add(std::move(facts));
}

std::string format_reading(const std::optional<double>& value, const char* unit) {
  if (!value) return "unknown";
  return fmt::format("{:.0f} {}", *value, unit);
}

std::string format_counter(const std::optional<int64_t>& count) {
  if (!count) return "?";
  return std::to_string(*count);
}

std::string describe_errors(const ErrorCounts& errors) {
  return fmt::format("{}, {}, {}", format_counter(errors.ecc_corrected), format_counter(errors.ecc_uncorrected),
                     format_counter(errors.pcie_replays));
}

std::string describe_throttling(const Timeline& timeline, const SoakSummary& soak) {
  if (soak.throttle_s) return "after " + format_reading(soak.throttle_s, "s");
  const auto has_clock = [](const SoakPoint& point) { return point.sm_clock_mhz.has_value(); };
  if (std::ranges::any_of(timeline.points, has_clock)) return "no";
  return "unknown";
}

void add_soak_table(const Report& report, Document& document) {
  constexpr double kSecondsToHeatUp = 180;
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
    table.rows.push_back({timeline.device, format_quantity(soak->first_rate, "FLOP/s"),
                          format_quantity(soak->sustained_rate, "FLOP/s"), format_percent(1 - soak->slowdown()),
                          describe_throttling(timeline, *soak), format_reading(soak->hottest_c, "C"),
                          format_reading(soak->power_w, "W"), describe_errors(timeline.errors)});
  }
  if (table.rows.empty()) return;
  std::string heading = fmt::format("Soak of {:.0f} s", seconds);
  if (report.soaks.front().burst) heading += ", in bursts";
  std::string legend =
      "Errors are those during the soak: corrected ECC, uncorrected ECC and PCIe replays; ? where the card has no "
      "counter.";
  if (seconds < kSecondsToHeatUp) legend += " A soak this short says little about heat.";
  document.add(Heading{heading});
  document.add(std::move(table));
  document.add(Paragraph{legend});
}

using SoakReading = std::optional<double> SoakPoint::*;

/// One reading over time, with a curve for each GPU.
void add_soak_plot(const Report& report, SoakReading reading, const std::string& title, const Axis& axis,
                   Document& document) {
  Plot plot{title, {"minutes"}, axis};
  for (const Timeline& timeline : report.soaks) {
    Series series{timeline.device};
    for (const SoakPoint& point : timeline.points) {
      if (const auto& value = point.*reading) series.points.push_back({point.t_s / 60, *value});
    }
    if (!series.points.empty()) plot.series.push_back(std::move(series));
  }
  if (!plot.series.empty()) document.add_html_only(std::move(plot));
}

}  // namespace

void add_stress_tests(const Report& report, Document& document) {
  add_memtest_coverage(report, document);
  add_soak_table(report, document);
  add_soak_plot(report, &SoakPoint::rate, "Throughput under load", {"", Scale::quantity, "FLOP/s"}, document);
  add_soak_plot(report, &SoakPoint::temperature_c, "Temperature", {"C"}, document);
  add_soak_plot(report, &SoakPoint::sm_clock_mhz, "Clock", {"MHz"}, document);
  add_soak_plot(report, &SoakPoint::power_w, "Power", {"W"}, document);
  add_soak_plot(report, &SoakPoint::fan_percent, "Fan", {"% of full speed"}, document);
}

}  // namespace reports
