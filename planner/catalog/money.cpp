#include "planner/catalog/money.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "reports/support/data_files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {

void fields(auto& field, Currency& currency) {
  field.required("code", currency.code);
  field.required("sign", currency.sign);
  field.required("per_usd", currency.per_usd);
  field.required("date", currency.date);
  field.required("source", currency.source);
}

namespace {

constexpr double kMaxAmount = 1e10;

const std::vector<Currency>& listed_currencies() {
  static const auto all = reports::read_key<std::vector<Currency>>(reports::load_data_file("currencies.json"),
                                                                   "currencies.json", "currencies");
  return all;
}

/// With the user's own rates.
std::vector<Currency>& currencies() {
  static std::vector<Currency> all = listed_currencies();
  return all;
}

/// "PRICE_USD" and "EUROS" name a currency, and "AUDITED" does not.
bool has_code(const std::string& capitals, const std::string& code) {
  const size_t start = capitals.find(code);
  if (start == std::string::npos) return false;
  const std::string_view rest = std::string_view(capitals).substr(start + code.size());
  return rest.empty() || rest.front() < 'A' || rest.front() > 'Z' || code == "EUR";
}

/// Removes the currency's code or sign from either end of lower-case text. Returns whether there was one.
bool strip_currency(std::string& text, const Currency& currency) {
  static const std::map<std::string, std::vector<std::string>> kAliases{{"USD", {"us$", "us $", "dollars", "bucks"}},
                                                                        {"GBP", {"quid"}},
                                                                        {"EUR", {"euros", "euro"}},
                                                                        {"CAD", {"ca$", "c$"}},
                                                                        {"AUD", {"au$", "a$"}}};
  const size_t before = text.size();
  std::vector<std::string> marks =
      kAliases.contains(currency.code) ? kAliases.at(currency.code) : std::vector<std::string>{};
  marks.insert(marks.end(), {reports::lower(currency.code), reports::lower(currency.sign)});
  for (const std::string& mark : marks) {
    if (text.starts_with(mark)) text = reports::trim(text.substr(mark.size()));
    if (text.ends_with(mark)) text = reports::trim(text.substr(0, text.size() - mark.size()));
  }
  return text.size() != before;
}

}  // namespace

const Currency& us_dollar() { return require_currency("USD", "currencies.json"); }

const Currency* find_currency(std::string_view code) {
  const auto found = std::ranges::find(currencies(), reports::upper(reports::trim(code)), &Currency::code);
  return found == currencies().end() ? nullptr : &*found;
}

const Currency& require_currency(std::string_view code, std::string_view origin) {
  if (const Currency* currency = find_currency(code)) return *currency;
  std::vector<std::string> codes;
  for (const Currency& currency : currencies()) codes.push_back(currency.code);
  throw reports::InputError(fmt::format("{}: there is no exchange rate for {}. Give one of: {}.", origin,
                                        reports::in_quotes(code), reports::join(codes)));
}

void override_rate(std::string_view text, std::string_view origin) {
  const std::vector<std::string> parts = reports::split(text, '=');
  if (parts.size() != 2 || reports::upper(reports::trim(parts[0])) == "USD") {
    throw reports::InputError(fmt::format("{}: cannot use {}. Give what one US dollar buys, as in EUR=0.92.", origin,
                                          reports::in_quotes(text)));
  }
  const auto currency = std::ranges::find(currencies(), require_currency(parts[0], origin).code, &Currency::code);
  currency->per_usd = reports::parse_number(parts[1], origin, 1e-4, 1e6);
  currency->source = "your rate";
  currency->date.clear();
}

void forget_overridden_rates() { std::ranges::copy(listed_currencies(), currencies().begin()); }

double convert(double amount, const Currency& from, const Currency& to) {
  if (&from == &to) return amount;
  return amount / from.per_usd * to.per_usd;
}

std::string format_money(double amount, const Currency& currency, int decimals) {
  const std::string number = reports::format_number(amount, decimals);
  if (reports::display_width(currency.sign) == 1) return currency.sign + number;
  return number + " " + currency.code;
}

const Currency* currency_named_in(std::string_view text) {
  const std::string capitals = reports::upper(text);
  for (const Currency& currency : currencies()) {
    const bool has_sign = currency.sign != currency.code && text.find(currency.sign) != std::string_view::npos;
    if (has_sign || has_code(capitals, currency.code)) return &currency;
  }
  return nullptr;
}

Amount parse_amount(std::string_view text, std::string_view origin) {
  std::string digits = reports::lower(reports::trim(text));
  Amount amount;
  for (const Currency& currency : currencies()) {
    if (amount.currency == nullptr && strip_currency(digits, currency)) amount.currency = &currency;
  }
  const bool thousands = digits.ends_with('k');
  if (thousands) digits.pop_back();
  // "1299,-" is a whole amount.
  if (digits.ends_with(",-") || digits.ends_with(".-")) digits.resize(digits.size() - 2);
  amount.value = reports::read_number(digits).value_or(-1);
  if (thousands) amount.value *= 1000;
  if (amount.value < 0 || amount.value > kMaxAmount) {
    throw reports::InputError(
        fmt::format("{}: cannot use {}. Give an amount from 0 to 10 billion, such as 1299.99 or $1,299.99.", origin,
                    reports::in_quotes(text)));
  }
  return amount;
}

bool has_three_decimals(std::string_view text) {
  const size_t point = text.find('.');
  if (point == std::string_view::npos) return false;
  const bool has_other_separator = point != text.rfind('.') || text.find(',') != text.find(",-");
  const size_t digits_end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
  return !has_other_separator && digits_end == point + 4;
}

Amount parse_price(std::string_view text, std::string_view origin) {
  const Amount amount = parse_amount(text, origin);
  if (has_three_decimals(text) && amount.value >= 1 && amount.value < 1000) {
    throw reports::InputError(fmt::format("{}: {} could mean {:g} or {:g}. Write it without a point.", origin,
                                          reports::in_quotes(text), amount.value, amount.value * 1000));
  }
  return amount;
}

}  // namespace planner
