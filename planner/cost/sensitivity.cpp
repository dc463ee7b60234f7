#include "planner/cost/sensitivity.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "reports/support/units.h"

namespace planner {

std::vector<Doubt> doubts_of(const Ownership& ownership, const Rent& rent, const Outlook& outlook,
                             double speed_spread) {
  // `lean` is 1 in favour of buying and -1 against.
  using Shift = std::function<void(Ownership&, Rent&, double lean)>;
  const double price = outlook.price_doubt;
  const std::string by_price = " by " + reports::format_percent(price);
  std::vector<std::pair<std::string, Shift>> shifts{
      {"The price" + by_price, [=](Ownership& own, Rent&, double lean) { own.price *= 1 - lean * price; }},
      {"The rent" + by_price, [=](Ownership&, Rent& paid, double lean) { paid.per_hour *= 1 + lean * price; }}};
  if (ownership.energy_per_day() > 0)
    shifts.emplace_back("Electricity" + by_price,
                        [=](Ownership& own, Rent&, double lean) { own.per_kwh *= 1 - lean * price; });
  if (speed_spread > 1) {
    shifts.emplace_back("The speed ratio by " + reports::format_percent(speed_spread - 1),
                        [=](Ownership&, Rent& paid, double lean) { paid.per_hour *= std::pow(speed_spread, lean); });
  }
  shifts.emplace_back(
      "The use by " + reports::format_percent(outlook.use_doubt), [&](Ownership& own, Rent& paid, double lean) {
        // More use favours buying only while a busy hour costs less than renting it.
        const double busy_hour = (own.watts - own.idle_watts) / 1000 * own.per_kwh * (1 + own.overheads.room_cooling);
        const double direction = paid.per_hour >= busy_hour ? lean : -lean;
        own.utilization = std::clamp(own.utilization * (1 + direction * outlook.use_doubt), 0.0, paid.most_utilization);
      });

  const auto answer = [&](size_t first, size_t end, double lean) {
    Ownership own = ownership;
    Rent paid = rent;
    for (size_t i = first; i < end; ++i) shifts[i].second(own, paid, lean);
    return break_even(own, paid);
  };
  std::vector<Doubt> doubts;
  doubts.reserve(shifts.size() + 1);
  for (size_t i = 0; i < shifts.size(); ++i)
    doubts.push_back({shifts[i].first, answer(i, i + 1, 1), answer(i, i + 1, -1)});
  doubts.push_back({"All at once", answer(0, shifts.size(), 1), answer(0, shifts.size(), -1)});
  return doubts;
}

}  // namespace planner
