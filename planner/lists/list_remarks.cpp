#include "planner/lists/list_remarks.h"

#include "planner/catalog/patterns.h"
#include "planner/lists/list_words.h"
#include "reports/support/text.h"

namespace planner {

void take_remarks(std::string& name, ListRow& row) {
  const auto is_remark = [&name](const std::string& words) {
    return take(name, R"((?:[,;|(]| -) *(?:)" + words + R"()(?: (?:on|from|off|via) \w+)? *(?:\)|(?=$|[,;|(]| -)))");
  };
  if (is_remark(std::string(kUsedWords)) ||
      take(name, "(?:^| )(?:" + std::string(kUsedWords) + ")(?= |$)(?! two-slot)"))
    row.facts["used"] = true;
  if (is_remark(std::string(kOwnedWords))) row.facts["owned"] = true;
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
