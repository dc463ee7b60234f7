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

/// Whether a report may hold this time or rate. The range keeps ratios finite.
inline bool is_plausible(double figure) { return figure >= 1e-30 && figure <= 1e30; }

/// Needs at least one value.
double median(std::vector<double> values);

/// The standard deviation as the median distance from the median gives it, which a few wild values do not move.
double robust_deviation(std::vector<double> values);

/// The fewest whose range holds the median with 95% confidence.
inline constexpr size_t kEnoughSamples = 6;

/// From order statistics, so it assumes no distribution.
std::optional<Interval> median_interval(std::vector<double> samples);

}  // namespace reports
