#pragma once

#include "bench/system/stopwatch.h"

namespace bench {

/// A clock that leaves out the time for which the process was suspended, by Ctrl-Z, a scheduler or a paused container.
/// No signal covers all of these, so it looks for long gaps between the iterations of a loop that never waits long.
class AwakeClock {
 public:
  explicit AwakeClock(double max_gap_s) : max_gap_s_(max_gap_s) {}

  /// Call it before the loop, so that slow setup does not count as a suspension.
  void begin() { since_tick_.lap(); }
  /// Call it in every iteration of the loop.
  void tick() {
    if (const double gap = since_tick_.lap(); gap > max_gap_s_) suspended_s_ += gap;
  }

  double seconds() const { return since_start_.seconds() - suspended_s_; }
  double suspended_seconds() const { return suspended_s_; }

 private:
  double max_gap_s_;
  double suspended_s_ = 0;
  Stopwatch since_start_;
  Stopwatch since_tick_;
};

}  // namespace bench
