#include "planner/cost/comparison.h"

#include <cmath>

#include "planner/catalog/dates.h"

namespace planner {

void CostComparison::compare_with_rent(const Rent& cloud_rent, double speed_spread) {
  rent = cloud_rent;
  if (!price_known) return;
  break_even = planner::break_even(ownership, cloud_rent);
  sensitivity = analyze_sensitivity(ownership, cloud_rent, forecast, speed_spread);
}

std::optional<std::string> CostComparison::break_even_date() const {
  if (!break_even || !forecast.start || break_even->days.value_or(INFINITY) > 100 * kDaysPerYear) return std::nullopt;
  return format_date(*forecast.start + std::chrono::days(std::lround(std::ceil(*break_even->days))));
}

std::optional<double> CostComparison::co2_kg_per_year() const {
  if (!forecast.g_co2_per_kwh) return std::nullopt;
  return ownership.kwh_per_day() * (1 + ownership.overheads.room_cooling) * kDaysPerYear * *forecast.g_co2_per_kwh /
         1000;
}

}  // namespace planner
