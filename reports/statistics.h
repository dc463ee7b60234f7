#pragma once

#include <optional>
#include <vector>

namespace reports {

/// A range that holds the true median with the given probability.
struct Interval {
  double low = 0;
  double high = 0;
  double confidence = 0;
};

/// Needs at least one value.
double median(std::vector<double> values);

/// The standard deviation as the median distance from the median gives it, which a few wild values do not move.
double robust_deviation(std::vector<double> values);

/// From order statistics, so it assumes no distribution. The confidence is 95% or more from six samples on.
std::optional<Interval> median_interval(std::vector<double> samples);

}  // namespace reports
