#pragma once

#include <optional>

#include "planner/catalog/cost_settings.h"

namespace planner {

inline constexpr double kDaysPerYear = 365;

/// Money is in the plan's currency, and watts are at the wall. Totals are present values.
struct Ownership {
  double price = 0;
  double watts = 0;
  double idle_watts = 0;
  double utilization = 1;
  double per_kwh = 0;
  double years = 0;
  Overheads overheads;

  double days() const { return years * kDaysPerYear; }
  /// The machine's own, without the room's cooling.
  double kwh_per_day() const;
  double energy_per_day() const { return kwh_per_day() * per_kwh; }
  double cooling_per_day() const { return energy_per_day() * overheads.room_cooling; }
  double upkeep_per_day() const { return price * overheads.upkeep / kDaysPerYear; }
  double per_day() const { return energy_per_day() + cooling_per_day() + upkeep_per_day(); }
  double upfront() const { return price * (1 + overheads.tax) + overheads.build_cost; }
  double resale() const;

  /// What one unit of money, paid on each day up to this one, is worth today.
  double worth_of_days(double day) const;
  /// What has been paid by this day, with the machine unsold.
  double paid_by(double day) const { return upfront() + per_day() * worth_of_days(day); }
  double total() const { return paid_by(days()) - resale(); }
};

/// What the same work costs elsewhere.
struct Rent {
  /// For each hour that the machine would be busy.
  double per_hour = 0;
  /// Storage and egress, busy or not.
  double standing_per_day = 0;
  /// The most use that the offer can keep up with.
  double most_utilization = 1;

  double per_day(double utilization) const { return per_hour * 24 * utilization + standing_per_day; }
};

struct BreakEven {
  double rent_per_day = 0;
  double saving_per_day = 0;
  double rent_total = 0;
  /// Nothing for never.
  std::optional<double> days;
  /// Only the sale on the last day brings it level.
  bool by_resale = false;
  bool buy = false;
  /// The use at which both cost the same. Nothing if one answer holds from idle to the most that the offer allows.
  std::optional<double> flip_utilization;
  bool buy_above_flip = true;
};

BreakEven break_even(const Ownership& ownership, const Rent& rent);

}  // namespace planner
