#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/cost/rental.h"
#include "planner/cost/sensitivity.h"

namespace planner {

/// Owning against renting.
struct Cost {
  Ownership ownership;
  Outlook outlook;
  /// False when some part has no price. The energy figures hold all the same.
  bool price_known = true;
  /// Empty in `breakeven`, where the user gives the rent.
  std::vector<Rental> rentals;
  std::optional<Rental> chosen;
  std::optional<Rent> rent;
  std::optional<BreakEven> break_even;
  std::vector<Doubt> doubts;
  /// A sentence, where there is no break-even and the reason is not plain.
  std::string why_no_verdict;

  /// Sets the rent, and all that follows from it.
  void weigh(const Rent& against, double speed_spread = 1);
  /// Keeps the energy figures alone.
  void withhold_verdict() { *this = {ownership, outlook, price_known}; }

  /// Nothing for never, and past a hundred years.
  std::optional<std::string> break_even_date() const;
  std::optional<double> co2_kg_per_year() const;
};

}  // namespace planner
