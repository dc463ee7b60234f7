#include "reports/model/soak.h"

#include <algorithm>
#include <cmath>
#include <iterator>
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
  if (values.empty()) return std::nullopt;
  return median(values);
}

bool is_working(const SoakPoint& point) { return point.rate.has_value(); }

bool is_thermally_throttled(const SoakPoint& point) { return std::ranges::any_of(point.throttle_reasons, is_thermal); }

struct IdlePeriod {
  double from_s = 0;
  double to_s = 0;
};

/// The first period in which the card was idle between two periods of work.
std::optional<IdlePeriod> idle_period_of(const Timeline& timeline) {
  if (!timeline.together_until_s) return std::nullopt;
  const std::vector<SoakPoint>& points = timeline.points;
  const auto first_idle = std::ranges::find_if_not(points, is_working);
  const auto resumed = std::find_if(first_idle, points.end(), is_working);
  if (first_idle == points.begin() || resumed == points.end()) return std::nullopt;
  return IdlePeriod{std::prev(first_idle)->t_s, std::prev(resumed)->t_s};
}

struct IdleEffect {
  /// The reading at the end of the other card's idle period.
  double during = 0;
  /// The mean of the readings before that period and equally long after it. The mean cancels a steady drift.
  double baseline = 0;
};

std::optional<IdleEffect> effect_on(Points points, Reading reading, IdlePeriod idle) {
  const double length = idle.to_s - idle.from_s;
  const auto ending_at = [&](double t_s) { return median_of(between(points, t_s - length / 4, t_s), reading); };
  const auto before = ending_at(idle.from_s);
  const auto during = ending_at(idle.to_s);
  const auto after = ending_at(idle.to_s + length);
  if (!before || !during || !after) return std::nullopt;
  return IdleEffect{.during = *during, .baseline = (*before + *after) / 2};
}

NeighbourHeating heating_between(const Timeline& source, const Timeline& neighbour, IdlePeriod idle) {
  NeighbourHeating heating{source.device, neighbour.device};
  if (const auto temperature = effect_on(neighbour.points, &SoakPoint::temperature_c, idle))
    heating.cooler_c = temperature->baseline - temperature->during;
  if (const auto rate = effect_on(neighbour.points, &SoakPoint::rate, idle))
    heating.faster_share = rate->during / rate->baseline - 1;
  return heating;
}

bool is_significant(const NeighbourHeating& heating) {
  // A card that is throttling stays at the same temperature, and speeds up instead.
  return heating.cooler_c >= threshold("neighbour_heat_c") ||
         heating.faster_share >= threshold("neighbour_speed_share");
}

}  // namespace

bool is_thermal(const std::string& throttle_reason) { return throttle_reason.ends_with("thermal"); }

std::optional<SoakSummary> summary_of(const Timeline& timeline) {
  const Points all_cards_loaded = between(timeline.points, 0, timeline.together_until_s.value_or(INFINITY));
  std::vector<SoakPoint> working;
  std::ranges::copy_if(all_cards_loaded, std::back_inserter(working), is_working);
  if (working.empty()) return std::nullopt;

  const double start = working.front().t_s;
  const double end = working.back().t_s;
  const Points first = between(working, start, start + std::min(60.0, (end - start) / 3));
  const Points last = between(working, end - (end - start) / 4, end);
  SoakSummary summary{.seconds = end - start,
                      .first_rate = median(values_of(first, &SoakPoint::rate)),
                      .sustained_rates = values_of(last, &SoakPoint::rate)};
  summary.sustained_rate = median(summary.sustained_rates);
  summary.power_w = std::max(median_of(first, &SoakPoint::power_w), median_of(last, &SoakPoint::power_w));
  for (const SoakPoint& point : timeline.points) summary.hottest_c = std::max(summary.hottest_c, point.temperature_c);

  std::vector<SoakPoint> throttled;
  std::ranges::copy_if(working, std::back_inserter(throttled), is_thermally_throttled);
  if (!throttled.empty()) summary.throttle_s = throttled.front().t_s - start;
  // Fans take time to speed up, so only the second half counts.
  summary.fan_while_throttled = median_of(Points(throttled).subspan(throttled.size() / 2), &SoakPoint::fan_percent);
  return summary;
}

std::vector<NeighbourHeating> find_neighbour_heating(const std::vector<Timeline>& timelines) {
  std::vector<NeighbourHeating> heatings;
  for (const Timeline& source : timelines) {
    const auto idle = idle_period_of(source);
    if (!idle) continue;
    for (const Timeline& neighbour : timelines) {
      if (&neighbour == &source) continue;
      const NeighbourHeating heating = heating_between(source, neighbour, *idle);
      if (is_significant(heating)) heatings.push_back(heating);
    }
  }
  return heatings;
}

}  // namespace reports
