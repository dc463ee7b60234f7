#include "planner/lists/list_amounts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/patterns.h"
#include "planner/lists/list_remarks.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::InputError;

const std::string kSign = R"((?:(?:\b(?:us|ca?|au?))?\$|€|£|¥))";
const std::string kCode =
    R"((?:usd|eur(?:os?)?|gbp|chf|pln|czk|sek|nok|dkk|cad|aud|inr|jpy|cny|huf|dollars|bucks|quid|kr)\b)";
const std::string kNumber = R"((?:\d{1,3}(?:[,.']\d{3})+|\d+)(?:[.,]\d{1,2}(?!\d)|,-)?(?:k\b)?)";
/// Only at the start of a cell or after a separator, since a model's number could be its first group.
const std::string kSpacedNumber = R"(\d{1,3}(?: \d{3})+(?:[.,]\d\d)?)";
const std::string kEach = R"((?:each\b|ea\b\.?|apiece|a piece|pièce|chacune?|l'unité|c/u|cada un[oa]|l'un[oa]|cad\.|)"
                          R"((?:per|pro|/) ?(?:card|gpu|unit|piece|stick|module|kit|pc|ea|stück|stk|stuk|karte)\b\.?))";
const std::string kAll = R"((?:in )?(?:total|for (?:both|all(?: \w+)?|the (?:pair|lot|set))|)"
                         R"(gesamt|insgesamt|zusammen|au total|en total|totale|totaal)\b)";

/// On success, group 1 is the amount with its currency. In "RTX 3090 $700" and in "750 € 2x" a sign has a number on
/// either side, so the order of the forms matters.
bool find_amount(TextMatcher& text) {
  const std::string suffix = " ?(?:" + kSign + "|zł|kč|" + kCode + ")";
  const std::string spaced_after_sign = "(" + kSign + " ?" + kSpacedNumber + R"()(?= *(?:$|[,;|)])))";
  const std::string right_after_sign = "(" + kSign + kNumber + "(?: " + kCode + ")?)";
  const std::string spaced_before_sign = "(?:^|(?:[-:,;|(=@]|–|à) ?)(" + kSpacedNumber + suffix + ")";
  const std::string before_sign = R"(\b()" + kNumber + suffix + R"()(?! ?\d\d))";
  const std::string apart_after_sign = "((?:" + kSign + R"(|\b)" + kCode + ") " + kNumber + ")";
  return text.has(spaced_after_sign) || text.has(right_after_sign) || text.has(spaced_before_sign) ||
         text.has(before_sign) || text.has(apart_after_sign);
}

Amount amount_of(const std::string& text, const AmountStyle& style, const std::string& origin) {
  if (matches(text, R"(\bkr\b|\dkr\b)") && style.currency == nullptr)
    throw InputError(
        fmt::format("{}: {} could be in SEK, NOK or DKK. Write that code for 'kr'.", origin, reports::in_quotes(text)));
  // "$700 CAD" is in the dollars that its code names.
  Amount amount = parse_amount(std::regex_replace(text, compiled(R"(^\$(?=.*[A-Z]{3}$)|[kK][rR]\b\.?)"), ""), origin);
  if (amount.currency == nullptr) amount.currency = style.currency;
  if (!has_three_decimals(text) || amount.value < 1 || amount.value >= 1000) return amount;
  // No price has three decimal places.
  const bool is_in_euros = amount.currency != nullptr && amount.currency->code == "EUR";
  if (!style.has_decimal_comma && !is_in_euros) return parse_price(text, origin);
  amount.value = std::round(amount.value * 1000);
  return amount;
}

Basis take_basis(std::string& before, std::string& after) {
  take(before, R"((?:~|≈|\b(?:about|around|approx\.?|ca\.)) ?$)");
  take(before, R"(\b(?:purchased for|bought for|paid|for|at|für|pour|price:?) ?$)");
  if (take(after, "^ ?\\(?" + kEach + "\\)?") || take(before, R"((?:@|à|\b(?:je|each|unit price:?)) ?$)"))
    return Basis::each;
  if (take(after, "^ ?\\(?" + kAll + "\\)?") || take(before, "(?:=|[,;(-] ?" + kAll + ":?) ?$")) return Basis::all;
  return Basis::unstated;
}

void refuse_if_unclear(const TextMatcher& text, const std::string& origin) {
  const std::string shown = reports::in_quotes(text.text(1));
  if (matches(text.after(1), R"(^ ?(-|–|to) ?\$?\d+(?![\dxw]| ?(x|w|[gt]b)\b))") ||
      matches(text.before(1), R"((^|[ (])\d+(-|–)$)"))
    throw InputError(fmt::format("{}: {} is one end of a range. Give one price.", origin, shown));
  if (matches(text.before(1), R"((^| )\d\d? $)") && matches(text.text(1), R"(^\d{3}\b)")) {
    throw InputError(fmt::format(
        "{}: the number before {} could be a part of the price or of the name. Put a comma before the price.", origin,
        shown));
  }
}

}  // namespace

std::vector<Price> take_prices(std::string& text, const std::string& origin) {
  std::vector<Price> prices;
  while (true) {
    TextMatcher matcher(text);
    if (!find_amount(matcher)) return prices;
    refuse_if_unclear(matcher, origin);
    std::string before = matcher.before(1);
    std::string after = matcher.after(1);
    if (take(before, R"(\b(?:was|msrp|rrp|uvp|statt):? ?$)")) {
      take(after, R"(^[ ,]*now\b)");
      text = before.append(" | ").append(after);
      continue;
    }
    Price price{amount_of(reports::upper(matcher.text(1)), {}, origin), take_basis(before, after)};
    if (matches(before, R"((\+|plus|\() ?$)") &&
        take(after, R"(^ ?(?:shipping|delivery|postage|tax|vat|versand|rebate|coupon|off)\b)")) {
      take(before, R"((\+|plus) ?$)");
      price.is_charge = true;
    }
    if (matches(before, "(^|[ :])(-|−)$")) price.amount.value = -price.amount.value;
    // The shop, as PCPartPicker gives it.
    take(after, R"(^ @ [^\d$€£)|][^)|$€£]*)");
    prices.push_back(price);
    text = before.append(" | ").append(after);
  }
}

std::optional<Price> read_price_cell(const std::string& cell, const AmountStyle& style, const std::string& origin,
                                     bool may_be_negative) {
  std::string text = cell.substr(0, kMaxLineLength);
  take(text, R"( @ \D.*$)");
  take(text, R"([ ,]*\(?\b()" + std::string(kUsedWords) + R"(|new|neu|est\.?|estimated)\)?$)");
  if (matches(text, "^(|-+|–|—|n/?a|\\?+|tbd|tba|no prices available|" + std::string(kOwnedWords) + ")$"))
    return std::nullopt;
  if (matches(text, "^(free|included|incl\\.?|gratis|gratuit|kostenlos)$"))
    return Price{{0, style.currency}, Basis::all};
  const bool is_negative = may_be_negative && take(text, "^(-|−) ?");

  TextMatcher matcher(text);
  if (!matcher.has("(?:(?:" + kSign + "|\\b" + kCode + R"() ?)?\d[\d ,.']*(?:,-|k\b)?(?: ?(?:)" + kSign + "|zł|kč|" +
                   kCode + "))?"))
    return Price{amount_of(cell, style, origin)};
  std::string before = matcher.before();
  std::string after = matcher.after();
  const Basis basis = take_basis(before, after);
  // Anything else in the cell is left to the parser, which knows more currencies and refuses the rest.
  const bool is_all_read = reports::trim(before + after).empty();
  Price price{amount_of(is_all_read ? reports::trim(matcher.text()) : text, style, origin), basis};
  if (is_negative) price.amount.value = -price.amount.value;
  return price;
}

int read_count_cell(const std::string& cell, const std::string& origin) {
  TextMatcher text(cell.substr(0, kMaxLineLength));
  const bool has_mark = text.has(R"(^(?:x|×) ?(\d+)$)") ||
                        text.has(R"(^(\d+) ?(?:x|×|pcs?|pieces?|units?|ea|stk|st|stück|szt|uds?|ks)\.?$)");
  return reports::parse_count(has_mark ? text.text(1) : cell, origin, 0, 64);
}

bool may_hold_count_or_price(const std::string& text) {
  TextMatcher matcher(text.substr(0, kMaxLineLength));
  return matcher.has(R"(^-?\d[\d ,.']*$|(^|[ (])(\d\d? ?(x|×)|(x|×) ?[2-9]\b)|\b(qty|quantity)\b)") ||
         find_amount(matcher);
}

}  // namespace planner
