#pragma once

#include <string>
#include <string_view>

namespace planner {

/// A row of data/currencies.json.
struct Currency {
  std::string code;
  std::string sign;
  double per_usd = 1;
  std::string date;
  std::string source;
};

const Currency& us_dollar();

/// Null if there is no exchange rate for it.
const Currency* find_currency(std::string_view code);
/// Throws InputError that names `origin` and lists the known codes.
const Currency& require_currency(std::string_view code, std::string_view origin);

/// Replaces a rate for the rest of the run, from "EUR=0.92". Throws InputError that names `origin`.
void override_rate(std::string_view text, std::string_view origin);
/// For a program that runs more than one command.
void forget_overridden_rates();

double convert(double amount, const Currency& from, const Currency& to);

/// "$1,299", "€0.30".
std::string format_money(double amount, const Currency& currency, int decimals = 0);

struct Amount {
  double value = 0;
  /// Null if the text gave no currency.
  const Currency* currency = nullptr;

  double in(const Currency& wanted) const { return currency == nullptr ? value : convert(value, *currency, wanted); }
};

/// The currency that the text names by sign or code, as in the heading "Price (EUR)".
const Currency* currency_named_in(std::string_view text);

/// "2200", "$1,299.99", "1.299,00 €", "8k". Throws InputError that names `origin`.
Amount parse_amount(std::string_view text, std::string_view origin);

/// As `parse_amount`, for the price of a machine or a part. Rejects "5.000", which could mean 5 or 5000.
Amount parse_price(std::string_view text, std::string_view origin);

/// Whether the number's only separator is a point that exactly three digits follow, as in "5.000".
bool has_three_decimals(std::string_view text);

}  // namespace planner
