#include "planner/lists/list_amounts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/patterns.h"
#include "planner/lists/list_words.h"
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
const std::string kUsed =
    "used|second[- ]?hand|pre-?owned|refurb(?:ished)?|gebraucht|d'occasion|occasion|usad[oa]|usat[oa]|tweedehands";
const std::string kOwned = "(?:already )?(?:owned|own|have(?: it| them)?)|existing|reused|on hand|vorhanden|purchased";

/// On success, group 1 is the amount with its currency.
bool find_amount(TextMatcher& text) {
  const std::string suffix = " ?(?:" + kSign + "|zł|kč|" + kCode + ")";
  const std::string end = R"((?= *(?:$|[,;|)])))";
  return text.has("(" + kSign + " ?" + kSpacedNumber + ")" + end) ||
         text.has("(" + kSign + kNumber + "(?: " + kCode + ")?)") ||
         text.has(R"((?:^|[-–:,;|(=@] ?|à ))"
                  "(" +
                  kSpacedNumber + suffix + ")") ||
         text.has(R"(\b()" + kNumber + suffix + R"()(?! ?\d\d))") ||
         text.has("((?:" + kSign + R"(|\b)" + kCode + ") " + kNumber + ")");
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

/// Removes a match from the text, and returns whether there was one.
bool take(std::string& text, const std::string& pattern) {
  TextMatcher matcher(text);
  if (!matcher.has(pattern)) return false;
  text = matcher.before() + matcher.after();
  return true;
}

Basis take_basis(std::string& before, std::string& after) {
  const std::string each =
      R"((?:each\b|ea\b\.?|apiece|a piece|(?:per|pro|/) ?(?:card|gpu|unit|piece|stick|module|kit|pc|ea|stück|stk|stuk|karte)\b\.?|pièce|chacune?|l'unité|c/u|cada un[oa]|l'un[oa]|cad\.))";
  const std::string all =
      R"((?:in )?(?:total|for (?:both|all(?: \w+)?|the (?:pair|lot|set))|gesamt|insgesamt|zusammen|au total|en total|totale|totaal)\b)";
  take(before, R"((?:~|≈|\b(?:about|around|approx\.?|ca\.)) ?$)");
  take(before, R"(\b(?:purchased for|bought for|paid|for|at|für|pour|price:?) ?$)");
  if (take(after, "^ ?\\(?" + each + "\\)?") || take(before, R"((?:@|à|\b(?:je|each|unit price:?)) ?$)"))
    return Basis::each;
  if (take(after, "^ ?\\(?" + all + "\\)?") || take(before, "(?:=|[,;(-] ?" + all + ":?) ?$")) return Basis::all;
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
  take(text, R"([ ,]*\(?\b()" + kUsed + R"(|new|neu|est\.?|estimated)\)?$)");
  if (matches(text, "^(|-+|–|—|n/?a|\\?+|tbd|tba|no prices available|" + kOwned + ")$")) return std::nullopt;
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

void take_remarks(std::string& name, ListRow& row) {
  const auto is_remark = [&name](const std::string& words) {
    return take(name, R"((?:[,;|(]| -) *(?:)" + words + R"()(?: (?:on|from|off|via) \w+)? *(?:\)|(?=$|[,;|(]| -)))");
  };
  if (is_remark(kUsed) || take(name, "(?:^| )(?:" + kUsed + ")(?= |$)(?! two-slot)")) row.facts["used"] = true;
  if (is_remark(kOwned)) row.facts["owned"] = true;
  is_remark("new|neu|neuf");
  if (is_remark("free|gift") && row.prices.empty()) row.prices = {{.basis = Basis::all}};
  TextMatcher text(name);
  if (text.has(R"(\(?\b(?:(?:power[- ])?(?:capped|limited|cap|limit)|pl) (?:at |to )?(\d{2,3}) ?w\b\)?)")) {
    row.facts["power_cap_w"] = text.number();
    name = text.before() + text.after();
  }
  name = tidied(name);
}

std::string tidied(const std::string& text) {
  std::string result = std::regex_replace(text, compiled(R"(\([ ,;|]*\)|\[[ ,;|]*\])"), " ");
  result = std::regex_replace(result, compiled(R"((?:[ ,;:-]|–|—)*\|(?:[ ,;:|-]|–|—)*)"), " | ");
  result = std::regex_replace(result, compiled(R"(^(?:[ ,;:|-]|–|—)+|(?:[ ,;:|(-]|–|—)+$)"), "");
  return std::regex_replace(result, compiled("  +"), " ");
}

std::optional<RowRole> summary_role(const std::string& label) {
  const std::string bare = std::regex_replace(label.substr(0, kMaxLineLength), compiled(R"(\(.*\)|[\d.,]+ ?%)"), " ");
  const std::string all = plain_words(bare);
  const std::vector<std::string> words = reports::split(all, ' ');
  const auto is_summary_word = [](const std::string& word) { return is_in("sum", word) || is_in("charge", word); };
  if (all.empty() || matches(all, R"(\d{3})")) return std::nullopt;
  // "Noctua NH-D15 with free shipping" is a part.
  const bool ends_with_one = words.size() <= 4 && !matches(all, R"(\d)") && is_summary_word(words.back());
  if (!is_summary_word(words.front()) && !ends_with_one) return std::nullopt;
  const bool is_sum_of_charge = words.size() == 2 && has_word_of("charge", all);
  return has_word_of("sum", all) && !is_sum_of_charge ? RowRole::sum : RowRole::charge;
}

}  // namespace planner
