#include "bench/benchmarks/gemm/settling.h"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

// Estimates. A clock moves in steps of about 1%, and a reading of power wanders more.
constexpr double kLevelRate = 0.01;
constexpr double kLevelClock = 0.02;
constexpr double kLevelPower = 0.05;

bool is_level(const std::optional<double>& value, const std::optional<double>& latest, double share) {
  return !value || !latest || std::abs(*value - *latest) <= share * *latest;
}

}  // namespace

Hold hold_for(const Settings& settings, size_t cases) {
  const auto usual = by_mode<Hold>(settings.mode, {0.1, 0.1, 0.4, 1}, {0.25, 0.25, 1.25, 2.5}, {1, 1, 10, 30});
  const double room = settings.timeout.value_or(INFINITY) / 3 / static_cast<double>(cases);
  Hold hold = usual.times(std::min(1.0, room / (usual.rest + usual.least)));
  hold.most = std::min(hold.most, room - hold.rest);
  hold.hurried = hold.least < usual.least;
  return hold;
}

bool has_settled(std::span<const Window> windows) {
  constexpr size_t kCompared = 3;
  if (windows.size() < kCompared) return false;
  return std::ranges::all_of(windows.last(kCompared), [&latest = windows.back()](const Window& window) {
    return is_level(window.rate, latest.rate, kLevelRate) &&
           is_level(window.sm_clock_mhz, latest.sm_clock_mhz, kLevelClock) &&
           is_level(window.power_w, latest.power_w, kLevelPower);
  });
}

}  // namespace bench
