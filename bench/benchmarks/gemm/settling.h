#pragma once

#include <optional>
#include <span>

#include "bench/worker/job.h"

// When a card under a steady load has settled.
namespace bench {

/// The timing of a burst and sustained measurement, in seconds.
struct SustainedTiming {
  /// The pause before the bursts.
  double rest = 0;
  /// The sustained load is averaged over windows of this length.
  double window = 0;
  double min_duration = 0;
  double max_duration = 0;
  /// There is too little time to tell whether the card has settled.
  bool cut_short = false;

  /// How long the sustained load should run.
  double duration(bool settled) const { return settled ? min_duration : max_duration; }

  SustainedTiming scaled(double factor) const {
    return {.rest = rest * factor,
            .window = window * factor,
            .min_duration = min_duration * factor,
            .max_duration = max_duration * factor,
            .cut_short = cut_short};
  }
};

/// The timing for each of `cases` cases. Together they take at most a third of any --timeout.
SustainedTiming sustained_timing(const Settings& settings, size_t cases);

struct Window {
  double rate = 0;
  std::optional<double> sm_clock_mhz;
  std::optional<double> power_w;
};

/// Whether rate, clock and power have stayed steady over the last three windows. Missing sensors are ignored.
bool has_settled(std::span<const Window> windows);

}  // namespace bench
