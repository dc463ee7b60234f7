#pragma once

#include <string>

// The schedule of a soak. Each card's worker computes the same one.
namespace bench {

struct SoakPlan {
  /// How long all cards work together.
  double seconds = 0;
  bool burst = false;
  int cards = 1;

  /// After that, each card rests this long and then works as long, to show which other cards it heats. Zero if there
  /// is no time for that.
  double rest_seconds() const;
  bool is_resting(int card_index, double t_s) const;
  double total_seconds() const { return seconds + 2 * rest_seconds() * cards; }

  /// How long a burst lasts at this time, and the pause after it. They shorten in three stages.
  double burst_seconds(double t_s) const;
  std::string stage_at(double t_s) const;
};

}  // namespace bench
