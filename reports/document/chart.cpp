#include "reports/document/chart.h"

#include <algorithm>
#include <cmath>

#include "reports/support/units.h"

namespace reports {
namespace {

constexpr double kIntervals = 5;

/// 1, 2 or 5 times a power of ten, and no less than `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

}  // namespace

AxisLayout::AxisLayout(const Axis& axis, const std::vector<Series>& series, double Point::* coordinate) : axis_(axis) {
  double least = INFINITY;
  double most = -least;
  for (const Series& one : series) {
    for (const Point& point : one.points) {
      const double value = point.*coordinate;
      if (!std::isfinite(value) || std::abs(value) > 1e100 || (axis.logarithmic && value < 1e-100)) continue;
      least = std::min(least, value);
      most = std::max(most, value);
    }
  }
  if (least > most) least = most = 1;
  if (axis.logarithmic) {
    const double base = axis.scale == Scale::bytes ? 4 : 10;
    const double first = std::floor(std::log(least) / std::log(base) + 1e-9);
    const double last = std::max(first + 1, std::ceil(std::log(most) / std::log(base) - 1e-9));
    low_ = std::pow(base, first);
    high_ = std::pow(base, last);
    const double step = std::ceil((last - first) / kIntervals);
    for (int i = 0; first + i * step <= last; ++i) ticks_.push_back(std::pow(base, first + i * step));
    return;
  }
  least = std::min(least, 0.0);
  if (most - least < 1e-100) most = least + 1;
  const double step = round_step((most - least) / kIntervals);
  low_ = std::floor(least / step) * step;
  high_ = std::ceil(most / step - 1e-9) * step;
  for (int i = 0; low_ + i * step <= high_ + step / 2; ++i) ticks_.push_back(low_ + i * step);
}

double AxisLayout::place(double value) const {
  const double share =
      axis_.logarithmic ? std::log(value / low_) / std::log(high_ / low_) : (value - low_) / (high_ - low_);
  return std::isnan(share) ? 0 : std::clamp(share, 0.0, 1.0);
}

std::string AxisLayout::label(double tick) const {
  if (axis_.scale == Scale::bytes) return format_size(tick);
  return axis_.scale == Scale::quantity && tick != 0 ? format_quantity(tick, axis_.unit) : format_short(tick, 3);
}

}  // namespace reports
