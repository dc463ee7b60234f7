#pragma once

#include <optional>
#include <vector>

#include "planner/lists/list_row.h"

namespace planner {

struct ListPrices {
  /// Of the first price that names one. Later prices are converted to it.
  const Currency* currency = nullptr;
  /// For one unit, in the order of the rows.
  std::vector<std::optional<double>> each;
  /// The list's own total showed that prices that do not say so are for whole lines.
  bool are_line_totals = false;
  /// Set if the list states a total that its parts do not add up to.
  std::optional<reports::Finding> total_differs;
};

/// Decides what each price is for, by its words, by the line's other price, or by the list's own total. A count that
/// only a line's two prices show is filled in. Throws an InputError that names a line whose price stays ambiguous.
ListPrices settle_prices(ListRows& list);

}  // namespace planner
