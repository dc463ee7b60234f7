#pragma once

#include <optional>

#include "planner/catalog/cost_settings.h"

namespace planner {

inline constexpr double kDaysPerYear = 365;

/// The total cost of ownership. Money is in the plan's currency, watts are at the wall, and totals are present values.
struct Ownership {
  double price = 0;
  double watts = 0;
  double idle_watts = 0;
  double utilization = 1;
  double per_kwh = 0;
  double years = 0;
  Overheads overheads;

  double days() const { return years * kDaysPerYear; }
  /// Excludes air conditioning.
  double kwh_per_day() const;
  double energy_per_day() const { return kwh_per_day() * per_kwh; }
  double cooling_per_day() const { return energy_per_day() * overheads.room_cooling; }
  double upkeep_per_day() const { return price * overheads.upkeep / kDaysPerYear; }
  double per_day() const { return energy_per_day() + cooling_per_day() + upkeep_per_day(); }
  double upfront() const { return price * (1 + overheads.tax) + overheads.build_cost; }
  double resale() const;

  /// The present value of paying one unit of money every day until `day`.
  double present_value_of_days(double day) const;
  /// The cumulative cost until `day`, without resale.
  double paid_by(double day) const { return upfront() + per_day() * present_value_of_days(day); }
  double total() const { return paid_by(days()) - resale(); }
};

/// What it costs to run the same workload in the cloud.
struct Rent {
  /// For each hour that the machine would be busy.
  double per_hour = 0;
  /// Storage and egress, which do not depend on utilization.
  double fixed_per_day = 0;
  /// The highest utilization of the planned machine that the offer can keep up with.
  double max_utilization = 1;

  double per_day(double utilization) const { return per_hour * 24 * utilization + fixed_per_day; }
};

struct BreakEven {
  double rent_per_day = 0;
  double saving_per_day = 0;
  double rent_total = 0;
  /// Empty if buying never breaks even.
  std::optional<double> days;
  /// Buying breaks even only through the resale on the last day.
  bool by_resale = false;
  bool buy = false;
  /// The utilization at which buying and renting cost the same. Empty if one of them is cheaper at any utilization.
  std::optional<double> flip_utilization;
  bool buy_above_flip = true;
};

BreakEven break_even(const Ownership& ownership, const Rent& rent);

}  // namespace planner
