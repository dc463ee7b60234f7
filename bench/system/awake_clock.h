#pragma once

#include "bench/system/stopwatch.h"

namespace bench {

/// A clock that leaves out the time for which the process was suspended, by Ctrl-Z, a scheduler or a paused container.
/// No signal tells of all these, so it goes by the gaps in a loop that never waits long.
class AwakeClock {
 public:
  explicit AwakeClock(double longest_turn_s) : longest_turn_s_(longest_turn_s) {}

  /// Before the loop, since what came earlier may take any time.
  void begin() { since_turn_.lap(); }
  /// In every turn of the loop.
  void turn() {
    if (const double gap = since_turn_.lap(); gap > longest_turn_s_) suspended_s_ += gap;
  }

  double seconds() const { return since_start_.seconds() - suspended_s_; }
  double suspended_seconds() const { return suspended_s_; }

 private:
  double longest_turn_s_;
  double suspended_s_ = 0;
  Stopwatch since_start_;
  Stopwatch since_turn_;
};

}  // namespace bench
