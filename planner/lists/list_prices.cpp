#include "planner/lists/list_prices.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reports/support/text.h"

namespace planner {
namespace {

using reports::InputError;

/// People round a list's prices and its total.
bool is_near(double a, double b) { return std::abs(a - b) <= std::max(1.0, 0.005 * std::max(a, b)); }

class PriceSettler {
 public:
  explicit PriceSettler(ListRows& list) : list_(list) {
    for (const ListRow& row : list.rows) {
      for (const Price& price : row.prices) {
        if (result_.currency == nullptr && row.role != RowRole::unread && row.role != RowRole::prose)
          result_.currency = price.amount.currency;
      }
    }
  }

  ListPrices settle() {
    for (ListRow& row : list_.rows) {
      if (row.role == RowRole::part && row.prices.size() > 1) reduce_to_one_price(row);
    }
    const Basis basis = unstated_basis();
    for (const ListRow& row : list_.rows) result_.each.push_back(price_each(row, basis));
    if (!totals().empty() && !matches_a_total(sum_of_parts(basis)))
      result_.total_differs = total_differs(sum_of_parts(basis));
    return result_;
  }

 private:
  double value_of(const Price& price) const {
    return result_.currency == nullptr ? price.amount.value : price.amount.in(*result_.currency);
  }
  std::string money(double value) const {
    return format_money(value, result_.currency == nullptr ? us_dollar() : *result_.currency, 2);
  }

  void reduce_to_one_price(ListRow& row) const {
    std::ranges::stable_sort(
        row.prices, {}, [this](const Price& price) { return std::pair(price.basis == Basis::all, value_of(price)); });
    const double each = value_of(row.prices.front());
    const double all = value_of(row.prices.back());
    const bool is_labelled = row.prices.back().basis == Basis::all || row.prices.front().basis == Basis::each;
    const double implied = each > 0 ? std::round(all / each) : 1;
    if (!row.count && is_labelled && implied >= 1 && implied <= 64 && is_near(each * implied, all))
      row.count = static_cast<int>(implied);
    const bool adds_up = is_near(each * row.count.value_or(1), all) && row.prices.size() <= 3;
    if (!adds_up && !(list_.has_charges_in_rows && is_labelled)) {
      throw InputError(
          fmt::format("{}: has the prices {} and {} for a count of {}. Correct the line, or leave one price.",
                      row.origin, money(each), money(all), row.count.value_or(1)));
    }
    row.prices = {adds_up ? Price{row.prices.front().amount, Basis::each}
                          : Price{row.prices.back().amount, Basis::all}};
  }

  std::optional<double> price_each(const ListRow& row, Basis unstated) const {
    if (row.role != RowRole::part || row.prices.empty() || row.count == 0) return std::nullopt;
    const Price& price = row.prices.front();
    const Basis basis = price.basis == Basis::unstated ? unstated : price.basis;
    // A dash that separates a price from a name may touch it.
    return std::abs(value_of(price)) / (basis == Basis::all ? row.count.value_or(1) : 1);
  }

  double sum_of_parts(Basis unstated) const {
    double sum = 0;
    for (const ListRow& row : list_.rows) sum += price_each(row, unstated).value_or(0) * row.count.value_or(1);
    return sum;
  }

  std::vector<double> amounts_of(RowRole role) const {
    std::vector<double> amounts;
    for (const ListRow& row : list_.rows) {
      if (row.role == role && !row.prices.empty()) amounts.push_back(std::abs(value_of(row.prices.back())));
    }
    return amounts;
  }
  std::vector<double> totals() const { return amounts_of(RowRole::sum); }

  /// A total may be before or after each charge, and a discount may be written without its sign.
  bool matches_a_total(double parts) const {
    constexpr size_t kMaxCharges = 6;
    std::vector<double> charges = amounts_of(RowRole::charge);
    charges.resize(std::min(charges.size(), kMaxCharges));
    std::vector<double> sums{parts};
    for (const double charge : charges) {
      for (const double sum : std::vector(sums)) sums.insert(sums.end(), {sum + charge, sum - charge});
    }
    // The subtotals of a list's sections add up to its total.
    std::vector<double> stated = totals();
    stated.push_back(std::accumulate(stated.begin(), stated.end(), 0.0));
    return std::ranges::any_of(stated, [&sums](double total) {
      return std::ranges::any_of(sums, [total](double sum) { return is_near(sum, total); });
    });
  }

  Basis unstated_basis() {
    const auto open = std::ranges::find_if(list_.rows, [](const ListRow& row) {
      return row.role == RowRole::part && row.count > 1 && !row.prices.empty() &&
             row.prices.front().basis == Basis::unstated && row.prices.front().amount.value != 0;
    });
    if (open == list_.rows.end()) return Basis::each;
    if (!totals().empty()) {
      if (matches_a_total(sum_of_parts(Basis::each))) return Basis::each;
      result_.are_line_totals = matches_a_total(sum_of_parts(Basis::all));
      if (result_.are_line_totals) return Basis::all;
    }
    if (list_.usual_basis != Basis::unstated) return list_.usual_basis;
    throw InputError(fmt::format("{}: {} could be the price of one or of all {}. Write 'each' or 'total' after it.",
                                 open->origin, money(std::abs(value_of(open->prices.front()))), *open->count));
  }

  reports::Finding total_differs(double parts) const {
    return {.code = "total_differs",
            .severity = reports::Severity::warning,
            .message = fmt::format("The list's own total is {}, and its prices add up to {}.",
                                   money(std::ranges::max(totals())), money(parts)),
            .remedy = "Check each line's count, and whether its price is for one unit."};
  }

  ListRows& list_;
  ListPrices result_;
};

}  // namespace

ListPrices settle_prices(ListRows& list) { return PriceSettler(list).settle(); }

}  // namespace planner
