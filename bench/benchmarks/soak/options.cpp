#include "bench/benchmarks/soak/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/support/errors.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using namespace reports;

constexpr double kMaxSeconds = 7 * 24 * 3600;
// Starting CUDA, and the rests at the end, come on top of a soak's duration.
constexpr double kShareOfTimeout = 0.6;

double parse_duration(const Settings& settings) {
  const double max_seconds = std::min(settings.timeout.value_or(INFINITY) * kShareOfTimeout,
                                      by_mode(settings.mode, 15.0, kMaxSeconds, kMaxSeconds));
  const auto text = settings.arguments.get("--duration");
  if (!text) return std::min(max_seconds, by_mode(settings.mode, 15.0, 600.0, 3600.0));
  const double seconds = parse_seconds(*text, "--duration");
  if (seconds >= 1 && seconds <= max_seconds) return seconds;
  const std::string limit =
      max_seconds == kMaxSeconds ? "168h" : format_short(max_seconds) + " s, or leave out --quick and --timeout";
  throw InputError(fmt::format("--duration: cannot use {}. Give from 1 s to {}.", in_quotes(*text), limit));
}

double parse_celsius(const std::string& text) {
  std::string degrees = lower(trim(text));
  for (const std::string_view unit : {"c", "°"}) {
    if (degrees.ends_with(unit)) degrees.resize(degrees.size() - unit.size());
  }
  return parse_number(degrees, "--max-temp", 30, 100);
}

}  // namespace

std::vector<Flag> soak_flags() {
  return {{"--duration", "TIME", "Such as 30m (default: 10m; 15s with --quick, 1h with --thorough)"},
          {"--burst", "", "Load all cards in synchronised bursts. A weak PSU will cut the power"},
          {"--max-temp", "C", "Stop all cards when one is this hot (default: 95, or the card's own limit if lower)"}};
}

SoakOptions soak_options(const Settings& settings) {
  SoakOptions options{parse_duration(settings), settings.arguments.has("--burst")};
  if (const auto text = settings.arguments.get("--max-temp")) options.max_temperature_c = parse_celsius(*text);
  return options;
}

}  // namespace bench
