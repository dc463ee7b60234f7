#pragma once

#include <optional>
#include <span>

#include "bench/worker/job.h"

// When a card under a steady load has settled.
namespace bench {

/// How long the card rests before the bursts, and how long the load is held after them, in seconds.
struct Hold {
  double rest = 0;
  double window = 0;
  double least = 0;
  double most = 0;
  /// There is too little time to tell whether the card has settled.
  bool hurried = false;

  Hold times(double share) const { return {rest * share, window * share, least * share, most * share, hurried}; }
};

/// For each of so many cases, which together take no more than a third of any --timeout.
Hold hold_for(const Settings& settings, size_t cases);

struct Window {
  double rate = 0;
  std::optional<double> sm_clock_mhz;
  std::optional<double> power_w;
};

/// Whether rate, clock and power have stayed level over the last three windows. What the card does not give is left
/// out.
bool has_settled(std::span<const Window> windows);

}  // namespace bench
