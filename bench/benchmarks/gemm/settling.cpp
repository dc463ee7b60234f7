#include "bench/benchmarks/gemm/settling.h"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

// Estimates. A clock moves in steps of about 1%, and a reading of power wanders more.
constexpr double kRateTolerance = 0.01;
constexpr double kClockTolerance = 0.02;
constexpr double kPowerTolerance = 0.05;

bool is_steady(const std::optional<double>& value, const std::optional<double>& latest, double share) {
  return !value || !latest || std::abs(*value - *latest) <= share * *latest;
}

}  // namespace

SustainedTiming sustained_timing(const Settings& settings, size_t cases) {
  constexpr SustainedTiming kQuick{.rest = 0.1, .window = 0.1, .min_duration = 0.4, .max_duration = 1};
  constexpr SustainedTiming kStandard{.rest = 0.25, .window = 0.25, .min_duration = 1.25, .max_duration = 2.5};
  constexpr SustainedTiming kThorough{.rest = 1, .window = 1, .min_duration = 10, .max_duration = 30};
  const SustainedTiming defaults = by_mode(settings.mode, kQuick, kStandard, kThorough);
  const double budget = settings.timeout.value_or(INFINITY) / 3 / static_cast<double>(cases);
  SustainedTiming timing = defaults.scaled(std::min(1.0, budget / (defaults.rest + defaults.min_duration)));
  timing.max_duration = std::min(timing.max_duration, budget - timing.rest);
  timing.cut_short = timing.min_duration < defaults.min_duration;
  return timing;
}

bool has_settled(std::span<const Window> windows) {
  constexpr size_t kCompared = 3;
  if (windows.size() < kCompared) return false;
  return std::ranges::all_of(windows.last(kCompared), [&latest = windows.back()](const Window& window) {
    return is_steady(window.rate, latest.rate, kRateTolerance) &&
           is_steady(window.sm_clock_mhz, latest.sm_clock_mhz, kClockTolerance) &&
           is_steady(window.power_w, latest.power_w, kPowerTolerance);
  });
}

}  // namespace bench
