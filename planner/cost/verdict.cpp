#include "planner/cost/verdict.h"

#include <cmath>

#include "planner/catalog/dates.h"

namespace planner {

void Cost::weigh(const Rent& cloud_rent, double speed_spread) {
  rent = cloud_rent;
  if (!price_known) return;
  break_even = planner::break_even(ownership, cloud_rent);
  doubts = doubts_of(ownership, cloud_rent, outlook, speed_spread);
}

std::optional<std::string> Cost::break_even_date() const {
  if (!break_even || !outlook.start || break_even->days.value_or(INFINITY) > 100 * kDaysPerYear) return std::nullopt;
  return format_date(*outlook.start + std::chrono::days(std::lround(std::ceil(*break_even->days))));
}

std::optional<double> Cost::co2_kg_per_year() const {
  if (!outlook.g_co2_per_kwh) return std::nullopt;
  return ownership.kwh_per_day() * (1 + ownership.overheads.room_cooling) * kDaysPerYear * *outlook.g_co2_per_kwh /
         1000;
}

}  // namespace planner
