#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/money.h"
#include "planner/catalog/part.h"

namespace planner {

/// How a buyer outside the US sees the catalog's prices, which are from US shops and without tax.
struct LocalPrices {
  const Currency* currency = nullptr;
  /// Empty if the country's rate is not in the catalog.
  std::optional<double> vat;

  /// For one of the part, whose price is in `from`. A price that the user gave is what they pay, and gets no VAT.
  double unit_price(const Part& part, const Currency& from) const;
  /// For the parts to buy, which must all have a price.
  double total(const std::vector<Part>& parts, const Currency& from) const;
};

}  // namespace planner
