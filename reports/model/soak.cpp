#include "reports/model/soak.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "reports/support/statistics.h"
#include "reports/support/thresholds.h"

namespace reports {
namespace {

using Points = std::span<const SoakPoint>;
using Reading = std::optional<double> SoakPoint::*;

Points between(Points points, double from_s, double to_s) {
  return {std::ranges::lower_bound(points, from_s, {}, &SoakPoint::t_s),
          std::ranges::upper_bound(points, std::max(from_s, to_s), {}, &SoakPoint::t_s)};
}

std::vector<double> values_of(Points points, Reading reading) {
  std::vector<double> values;
  for (const SoakPoint& point : points) {
    if (const auto& value = point.*reading) values.push_back(*value);
  }
  return values;
}

std::optional<double> median_of(Points points, Reading reading) {
  const std::vector<double> values = values_of(points, reading);
  return values.empty() ? std::nullopt : std::optional(median(values));
}

/// The reading at the end of another card's rest, and the mean of those before it and as long after it. The mean
/// cancels a drift that the rest did not cause.
std::optional<std::pair<double, double>> during_and_around(Points points, Reading reading, double from_s, double to_s) {
  const double length = to_s - from_s;
  const auto ending_at = [&](double t_s) { return median_of(between(points, t_s - length / 4, t_s), reading); };
  const auto before = ending_at(from_s);
  const auto during = ending_at(to_s);
  const auto after = ending_at(to_s + length);
  if (!before || !during || !after) return std::nullopt;
  return std::pair(*during, (*before + *after) / 2);
}

}  // namespace

bool is_thermal(const std::string& throttle_reason) { return throttle_reason.ends_with("thermal"); }

std::optional<SoakSummary> summary_of(const Timeline& timeline) {
  std::vector<SoakPoint> working;
  std::ranges::copy_if(between(timeline.points, 0, timeline.together_until_s.value_or(INFINITY)),
                       std::back_inserter(working), [](const SoakPoint& point) { return point.rate.has_value(); });
  if (working.empty()) return std::nullopt;
  const double start = working.front().t_s;
  const double end = working.back().t_s;
  const Points first = between(working, start, start + std::min(60.0, (end - start) / 3));
  const Points last = between(working, end - (end - start) / 4, end);
  SoakSummary summary{end - start, median(values_of(first, &SoakPoint::rate)), values_of(last, &SoakPoint::rate)};
  summary.sustained_rate = median(summary.sustained_rates);
  summary.power_w = std::max(median_of(first, &SoakPoint::power_w), median_of(last, &SoakPoint::power_w));
  for (const SoakPoint& point : timeline.points) summary.hottest_c = std::max(summary.hottest_c, point.temperature_c);
  std::erase_if(working,
                [](const SoakPoint& point) { return std::ranges::none_of(point.throttle_reasons, is_thermal); });
  if (!working.empty()) summary.throttle_s = working.front().t_s - start;
  // Fans lag behind the heat, so the later half counts.
  summary.fan_while_throttled = median_of(Points(working).subspan(working.size() / 2), &SoakPoint::fan_percent);
  return summary;
}

std::vector<Heating> heatings_of(const std::vector<Timeline>& timelines) {
  std::vector<Heating> heatings;
  for (const Timeline& source : timelines) {
    if (!source.together_until_s) continue;
    const auto& points = source.points;
    const auto rest = std::ranges::find_if(points, [](const SoakPoint& point) { return !point.rate; });
    const auto back = std::find_if(rest, points.end(), [](const SoakPoint& point) { return point.rate.has_value(); });
    if (rest == points.begin() || back == points.end()) continue;
    const double from_s = std::prev(rest)->t_s;
    const double to_s = std::prev(back)->t_s;
    for (const Timeline& victim : timelines) {
      if (&victim == &source) continue;
      Heating heating{source.device, victim.device};
      if (const auto seen = during_and_around(victim.points, &SoakPoint::temperature_c, from_s, to_s))
        heating.cooler_c = seen->second - seen->first;
      if (const auto seen = during_and_around(victim.points, &SoakPoint::rate, from_s, to_s))
        heating.faster_share = seen->first / seen->second - 1;
      // A throttling card holds its temperature, and gains speed instead.
      if (heating.cooler_c >= threshold("neighbour_heat_c") ||
          heating.faster_share >= threshold("neighbour_speed_share"))
        heatings.push_back(heating);
    }
  }
  return heatings;
}

}  // namespace reports
