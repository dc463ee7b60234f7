#include "planner/lists/name_count.h"

#include <map>

#include "planner/catalog/patterns.h"
#include "reports/support/text.h"

namespace planner {
namespace {

const std::string kTimes = R"((?:x|×|\*))";
const std::string kPieces = R"((?:pcs?|pieces?|units?|stk|stück|szt|uds?)\b\.?)";

struct Counted {
  int count = 1;
  std::string name;
};

bool is_ram_kit(const std::string& name) {
  const bool has_own_kit = matches(name, R"(.\(\d+ ?(x|×) ?\d)");
  return !has_own_kit && matches(name, R"(^\d+ ?)" + kTimes + R"( ?(\d+ ?g[bo]?\b|(4|8|16|24|32|48|64|96|128)\b))");
}

std::optional<Counted> count_in_words(Kind kind, const std::string& name) {
  static const std::map<std::string, int> kCounts{{"one", 1},  {"two", 2},  {"three", 3},  {"four", 4},
                                                  {"five", 5}, {"six", 6},  {"seven", 7},  {"eight", 8},
                                                  {"dual", 2}, {"pair", 2}, {"triple", 3}, {"quad", 4}};
  TextMatcher text(name);
  // "Dual OC" is a line of ASUS, and "dual channel" counts no kits.
  const bool is_countable =
      kind == Kind::gpu || kind == Kind::cpu || kind == Kind::psu || matches(name, R"(^\w+ (gpu|cpu|psu)s?$)");
  const bool has_multiple = is_countable && !matches(name, R"(\b(asus|oc|evo|fan|slot|core)\b)");
  if (!text.has(R"(^(one|two|three|four|five|six|seven|eight) +(?=\S))") && !text.has(R"(^(?:a )?(pair) of +(?=\S))") &&
      !(has_multiple && text.has(R"(^(dual|triple|quad)[ -]+(?=\S))")))
    return std::nullopt;
  return Counted{kCounts.at(text.text(1)), text.after()};
}

std::optional<Counted> leading_count(Kind kind, const std::string& name) {
  if (kind == Kind::ram && is_ram_kit(name)) return std::nullopt;
  // The tier of a Ryzen.
  if (kind == Kind::cpu && matches(name, R"(^[3579] \d{4})")) return std::nullopt;
  // "2 X670E" has a count and a chipset, and "2 TB" has no count.
  const std::string unit = R"((?:[gt]i?[bo]?|k?w|u|[mc]?m|ft|inch|cores?|pin|slots?|ports?|gbe|way)\b|\d{3} ?w)";
  TextMatcher text(name);
  if (text.has(R"(^\(?([1-9]\d?)(?:)" + kTimes + "| " + kTimes + "(?![a-z0-9])| ?" + kPieces + R"()\)? *(?=\S))") ||
      text.has("^" + kTimes + R"(([1-9]|1[0-5]) +(?=\S))") || text.has(R"(^\(([1-9]\d?)\) *(?=\S))") ||
      text.has("^([1-9]|1[0-6]) +(?!" + unit + R"()(?:x(?=\d{4}))?(?=\S))"))
    return Counted{static_cast<int>(text.number()), text.after()};
  return count_in_words(kind, name);
}

/// The "x4" of a drive counts lanes, and the "X3" of a card or the "X5" of RAM is its model.
bool is_part_of_model(Kind kind, const TextMatcher& text, const std::string& name) {
  const std::string before = text.before();
  if (matches(before, R"((pci-?e|gen ?\d|\d\.0)$)")) return true;
  if (kind == Kind::ram && matches(before, R"(\d ?g[bo]?$)")) return !matches(before, R"(\d ?(x|×) ?\d)");
  const bool has_capital = name.find('X', before.size()) != std::string::npos;
  if (!has_capital) return false;
  if (kind == Kind::gpu)
    return !matches(before,
                    R"(^(nvidia |amd )?([a-z]+ )?(rtx|gtx|rx)? ?[a-z]?\d{2,4}( ti| super| xtx?| fe| \d+ ?gb)*$)");
  return !matches(before, R"(\d ?([gt]b|w)$)");
}

std::optional<Counted> trailing_count(Kind kind, const std::string& name) {
  const std::string count = "([1-9]|1[0-5])";
  TextMatcher text(name);
  if (text.has(R"( *[(\[] *(?:)" + kTimes + " ?" + count + "|" + count + " ?(?:" + kTimes + "|" + kPieces +
               R"()) *[)\]])"))
    return Counted{std::stoi(text.text(1) + text.text(2)), text.before() + text.after()};
  if (text.has(R"( \(([2-8])\)$)")) return Counted{static_cast<int>(text.number()), text.before()};
  const bool found =
      text.has("(?: +x| *×| *\\*) ?" + count + "$") || text.has(" " + count + " ?(?:" + kTimes + "|" + kPieces + ")$");
  if (!found || text.before().empty() || is_part_of_model(kind, text, name)) return std::nullopt;
  return Counted{static_cast<int>(text.number()), text.before()};
}

/// Next to a card's chip, as in "NVIDIA 2x RTX 3090" or "RTX 3090 x2 FE".
std::optional<Counted> count_within(const std::string& name) {
  TextMatcher text(name);
  const bool is_before = text.has(R"( ([2-9]|1[0-6]) ?(?:x|×)(?= ?(?:nvidia|geforce|rtx|gtx|rx|tesla|\d{4})))") &&
                         text.before().find(' ') == std::string::npos &&
                         !matches(text.before(), "ventus|windforce|shadow|inspire");
  const bool is_after = !is_before && text.has(R"( (?:x|×)([2-9])(?= ))") && name.at(text.before().size() + 1) != 'X' &&
                        matches(text.before(), R"((\d{4}|ti|super|xtx?|gb)$)");
  if (!is_before && !is_after) return std::nullopt;
  return Counted{static_cast<int>(text.number()), text.before() + " " + reports::trim(text.after())};
}

}  // namespace

std::optional<int> take_count(Kind kind, std::string& name) {
  const std::string trimmed = reports::trim(name);
  auto counted = leading_count(kind, trimmed);
  if (!counted) counted = trailing_count(kind, trimmed);
  if (!counted && kind == Kind::gpu) counted = count_within(trimmed);
  if (!counted) return std::nullopt;
  name = counted->name;
  // A plural, though "4070S" may mean a Super.
  if (kind == Kind::gpu && counted->count > 1) name = std::regex_replace(name, compiled(R"((\d{4}|P40)'?s\b)"), "$1");
  return counted->count;
}

}  // namespace planner
