#include "reports/support/statistics.h"

#include <algorithm>
#include <cmath>

namespace reports {

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const size_t middle = values.size() / 2;
  if (values.size() % 2 == 1) return values.at(middle);
  return values.at(middle - 1) / 2 + values.at(middle) / 2;
}

double robust_deviation(std::vector<double> values) {
  constexpr double kDeviationsPerMad = 1.4826;
  const double centre = median(values);
  for (double& value : values) value = std::abs(value - centre);
  return median(values) * kDeviationsPerMad;
}

std::optional<Interval> median_interval(std::vector<double> samples) {
  if (samples.size() < 2) return std::nullopt;
  std::sort(samples.begin(), samples.end());
  const auto count = static_cast<double>(samples.size());
  // Drop samples from both ends while the binomial probability of missing the median is at most 2.5% on each side.
  double log_term = -count * std::log(2.0);
  double tail = std::exp(log_term);
  size_t dropped = 0;
  while (true) {
    const auto next = static_cast<double>(dropped + 1);
    log_term += std::log((count - next + 1) / next);
    if (tail + std::exp(log_term) > 0.025) break;
    tail += std::exp(log_term);
    ++dropped;
  }
  const double confidence = std::floor((1 - 2 * tail) * 1000) / 1000;
  return Interval{samples[dropped], samples[samples.size() - 1 - dropped], confidence};
}

}  // namespace reports
