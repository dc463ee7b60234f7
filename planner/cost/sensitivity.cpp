#include "planner/cost/sensitivity.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "reports/support/units.h"

namespace planner {
namespace {

constexpr double kForBuying = 1;
constexpr double kAgainstBuying = -1;

/// An uncertain input, and how to move it to one end of its range.
struct Variation {
  std::string label;
  /// `direction` is `kForBuying` or `kAgainstBuying`.
  std::function<void(Ownership&, Rent&, double direction)> apply;
};

void vary_utilization(Ownership& ownership, const Rent& rent, double change) {
  const double energy_per_busy_hour =
      (ownership.watts - ownership.idle_watts) / 1000 * ownership.per_kwh * (1 + ownership.overheads.room_cooling);
  // Higher utilization favours buying only if a busy hour costs less than a rented one.
  if (rent.per_hour < energy_per_busy_hour) change = -change;
  ownership.utilization = std::clamp(ownership.utilization * (1 + change), 0.0, rent.max_utilization);
}

std::vector<Variation> variations_of(const Ownership& ownership, const ForecastSettings& forecast,
                                     double speed_spread) {
  const double price_error = forecast.price_doubt;
  const double utilization_error = forecast.use_doubt;
  const auto label = [](const std::string& input, double error) {
    return input + " by " + reports::format_percent(error);
  };
  const auto vary_price = [=](Ownership& own, Rent&, double direction) { own.price *= 1 - direction * price_error; };
  const auto vary_rent = [=](Ownership&, Rent& rent, double direction) {
    rent.per_hour *= 1 + direction * price_error;
  };
  const auto vary_electricity = [=](Ownership& own, Rent&, double direction) {
    own.per_kwh *= 1 - direction * price_error;
  };
  const auto vary_speed = [=](Ownership&, Rent& rent, double direction) {
    rent.per_hour *= std::pow(speed_spread, direction);
  };
  const auto vary_use = [=](Ownership& own, Rent& rent, double direction) {
    vary_utilization(own, rent, direction * utilization_error);
  };

  std::vector<Variation> variations{{label("The price", price_error), vary_price},
                                    {label("The rent", price_error), vary_rent}};
  if (ownership.energy_per_day() > 0) variations.push_back({label("Electricity", price_error), vary_electricity});
  if (speed_spread > 1) variations.push_back({label("The speed ratio", speed_spread - 1), vary_speed});
  // This comes last, because its direction depends on the prices.
  variations.push_back({label("Utilization", utilization_error), vary_use});
  return variations;
}

BreakEven break_even_with(std::span<const Variation> variations, double direction, Ownership ownership, Rent rent) {
  for (const Variation& variation : variations) variation.apply(ownership, rent, direction);
  return break_even(ownership, rent);
}

}  // namespace

std::vector<SensitivityRow> analyze_sensitivity(const Ownership& ownership, const Rent& rent,
                                                const ForecastSettings& forecast, double speed_spread) {
  const auto row = [&](const std::string& label, std::span<const Variation> varied) {
    return SensitivityRow{.what = label,
                          .for_buying = break_even_with(varied, kForBuying, ownership, rent),
                          .against_buying = break_even_with(varied, kAgainstBuying, ownership, rent)};
  };
  const std::vector<Variation> variations = variations_of(ownership, forecast, speed_spread);
  std::vector<SensitivityRow> rows;
  rows.reserve(variations.size() + 1);
  for (const Variation& variation : variations) rows.push_back(row(variation.label, std::span(&variation, 1)));
  rows.push_back(row("All at once", variations));
  return rows;
}

}  // namespace planner
