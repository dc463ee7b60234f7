#pragma once

#include <functional>
#include <vector>

#include "bench/worker/job.h"

namespace bench {

/// How long to warm up and to sample, in seconds.
struct Sampling {
  double warm_up = 0;
  /// A sample averages steps over at least this long.
  double sample = 0;
  double budget = 0;
  /// Sampling stops early once the median's confidence interval is within this fraction of it.
  double tolerance = 0;
};

/// The mode's default sampling, with all times multiplied by `stretch`.
Sampling sampling_for(Mode mode, double stretch = 1);

/// One step's time, and its work in FLOP, bytes or launches.
struct Timed {
  double seconds = 0;
  double work = 0;
};
using Step = std::function<Timed()>;

/// Runs the step under Google Benchmark and returns samples of work per second.
/// `before_samples` runs once, when warm-up is over.
std::vector<double> sample_rates(const Sampling& sampling, const Step& step,
                                 const std::function<void()>& before_samples = {});

}  // namespace bench
