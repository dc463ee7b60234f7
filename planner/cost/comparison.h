#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/cost/rental.h"
#include "planner/cost/sensitivity.h"
#include "planner/cost/unit_costs.h"

namespace planner {

/// The comparison of buying with renting.
struct CostComparison {
  Ownership ownership;
  ForecastSettings forecast;
  /// False when some part has no price. The energy figures are still valid.
  bool price_known = true;
  /// Empty in `breakeven`, where the user gives the rent.
  std::vector<Rental> rentals;
  std::optional<Rental> chosen;
  std::optional<Rent> rent;
  std::optional<BreakEven> break_even;
  std::vector<SensitivityRow> sensitivity;
  TokenCosts per_million_tokens;
  std::optional<JobCost> job;
  /// A sentence that explains a missing break-even, if the reason is not obvious.
  std::string why_no_verdict;

  /// Sets the rent, and computes the break-even and its sensitivity analysis.
  void compare_with_rent(const Rent& cloud_rent, double speed_spread = 1);
  /// Drops the comparison with renting, and keeps the cost of ownership.
  void withhold_verdict() { *this = {.ownership = ownership, .forecast = forecast, .price_known = price_known}; }

  /// Empty if buying does not break even within a hundred years.
  std::optional<std::string> break_even_date() const;
  std::optional<double> co2_kg_per_year() const;
};

}  // namespace planner
