#include "planner/cost/cost.h"

#include <cmath>

namespace planner {
namespace {

double daily_rate(const Overheads& overheads) { return std::log1p(overheads.discount_rate) / kDaysPerYear; }

/// The day on which the daily saving has repaid the upfront cost. Empty if it never does.
std::optional<double> payback_day(const Ownership& ownership, double saving_per_day) {
  const double undiscounted = ownership.upfront() / saving_per_day;
  const double rate = daily_rate(ownership.overheads);
  if (rate == 0) return undiscounted;
  const double interest_over_saving = undiscounted * rate;
  if (interest_over_saving < 1) return -std::log1p(-interest_over_saving) / rate;
  return std::nullopt;
}

double gain_from_buying(Ownership ownership, const Rent& rent, double utilization) {
  ownership.utilization = utilization;
  return rent.per_day(utilization) * ownership.present_value_of_days(ownership.days()) - ownership.total();
}

}  // namespace

double Ownership::kwh_per_day() const { return 24 * (watts * utilization + idle_watts * (1 - utilization)) / 1000; }

double Ownership::resale() const {
  const double proceeds = price * overheads.resale;
  if (overheads.discount_rate == 0) return proceeds;
  return proceeds * std::pow(1 + overheads.discount_rate, -years);
}

double Ownership::present_value_of_days(double day) const {
  if (overheads.discount_rate == 0) return day;
  const double rate = daily_rate(overheads);
  return -std::expm1(-rate * day) / rate;
}

BreakEven break_even(const Ownership& ownership, const Rent& rent) {
  BreakEven result{rent.per_day(ownership.utilization)};
  result.saving_per_day = result.rent_per_day - ownership.per_day();
  result.rent_total = result.rent_per_day * ownership.present_value_of_days(ownership.days());
  // Rent that equals the running cost must not break even through a rounding error.
  if (result.saving_per_day > result.rent_per_day * 1e-9) result.days = payback_day(ownership, result.saving_per_day);
  const bool repaid_too_late = result.days.value_or(INFINITY) > ownership.days();
  result.by_resale = repaid_too_late && ownership.resale() > 0 && ownership.total() <= result.rent_total;
  if (result.by_resale) result.days = ownership.days();
  result.buy = result.days && *result.days <= ownership.days();
  // Both totals are linear in utilization, so two points give the crossing.
  const double idle = gain_from_buying(ownership, rent, 0);
  const double busy = gain_from_buying(ownership, rent, rent.max_utilization);
  if (idle * busy < 0) result.flip_utilization = rent.max_utilization * idle / (idle - busy);
  result.buy_above_flip = busy > idle;
  return result;
}

}  // namespace planner
