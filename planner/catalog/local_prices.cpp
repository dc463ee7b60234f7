#include "planner/catalog/local_prices.h"

namespace planner {
namespace {

/// Whether the price is from the user's own quote or list.
bool has_own_price(const Part& part) {
  const std::string source = part.source.value_or("");
  return !part.price_date || source.starts_with("Your ") || source.starts_with("Estimate: your quote");
}

}  // namespace

double LocalPrices::unit_price(const Part& part, const Currency& from) const {
  const double price = convert(part.unit_price.value_or(0), from, *currency);
  return has_own_price(part) ? price : price * (1 + vat.value_or(0));
}

double LocalPrices::total(const std::vector<Part>& parts, const Currency& from) const {
  double sum = 0;
  for (const Part& part : parts) {
    if (!part.owned) sum += unit_price(part, from) * part.count;
  }
  return sum;
}

}  // namespace planner
