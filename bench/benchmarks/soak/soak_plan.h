#pragma once

#include <string>

// The course of a soak, which every card's worker works out alike.
namespace bench {

struct SoakPlan {
  /// For all cards together.
  double seconds = 0;
  bool burst = false;
  int cards = 1;

  /// After that, each card rests this long and then works as long, to show whom it heats. Zero if there is no time for
  /// it.
  double rest_seconds() const;
  double rest_start(int place) const;
  double total_seconds() const { return seconds + 2 * rest_seconds() * cards; }

  /// How long a burst lasts at this time, and the pause after it. They shorten in three stages.
  double burst_seconds(double t_s) const;
  std::string stage_at(double t_s) const;
};

}  // namespace bench
