#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/lists/list_row.h"

// Prices and counts as people write them. The readers throw an InputError that starts with `origin`.
namespace planner {

/// Removes each amount that has a currency from the text, with words such as "each" and "@ Amazon".
std::vector<Price> take_prices(std::string& text, const std::string& origin);

/// How the file that a cell is in writes its amounts.
struct AmountStyle {
  /// Where the comma is the decimal mark, "1.299" means 1299.
  bool has_decimal_comma = false;
  /// For a cell that names none.
  const Currency* currency = nullptr;
};

/// Nothing for a cell such as "n/a". A discount is negative, which only a `may_be_negative` cell may be.
std::optional<Price> read_price_cell(const std::string& cell, const AmountStyle& style, const std::string& origin,
                                     bool may_be_negative = false);

/// "2", "x2" or "2 pcs".
int read_count_cell(const std::string& cell, const std::string& origin);

/// Whether the text is a number, or holds an amount of money or a count such as "2x".
bool may_hold_count_or_price(const std::string& text);

}  // namespace planner
