#pragma once

#include <optional>
#include <vector>

namespace reports {

/// A confidence interval for the median.
struct Interval {
  double low = 0;
  double high = 0;
  double confidence = 0;
};

/// Whether this time or rate is valid in a report. The limits keep the ratio of any two finite.
inline bool is_plausible(double figure) { return figure >= 1e-30 && figure <= 1e30; }

/// Needs at least one value.
double median(std::vector<double> values);

/// The standard deviation, estimated from the median absolute deviation (MAD) so that outliers do not affect it.
double robust_deviation(std::vector<double> values);

/// The fewest samples that give a 95% confidence interval for the median.
inline constexpr size_t kSamplesForInterval = 6;

/// Uses order statistics, so it assumes no distribution. Needs two samples or more.
std::optional<Interval> median_interval(std::vector<double> samples);

}  // namespace reports
