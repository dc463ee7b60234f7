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

std::optional<Counted> count_in_words(const std::string& name) {
  static const std::map<std::string, int> kCounts{{"one", 1},  {"two", 2},    {"three", 3}, {"four", 4},
                                                  {"five", 5}, {"six", 6},    {"seven", 7}, {"eight", 8},
                                                  {"dual", 2}, {"triple", 3}, {"quad", 4}};
  TextMatcher text(name);
  // Before "RTX 4070", "Dual" is a line of ASUS.
  if (!text.has(R"(^(one|two|three|four|five|six|seven|eight) +(?=\S))") &&
      !text.has(R"(^(dual|triple|quad) +(?=\d{4}|rtx ?\d{4}s\b|epyc|xeon))"))
    return std::nullopt;
  return Counted{kCounts.at(text.text(1)), text.after()};
}

std::optional<Counted> leading_count(Kind kind, const std::string& name) {
  if (kind == Kind::ram && is_ram_kit(name)) return std::nullopt;
  // "2 X670E" has a count and a chipset, and "2 TB" has no count.
  const std::string unit = R"((?:[gt]i?[bo]?|k?w|u|[mc]?m|ft|inch|cores?|pin|slots?|ports?|gbe|way)\b|\d{3} ?w)";
  TextMatcher text(name);
  if (text.has(R"(^\(?([1-9]\d?)(?:)" + kTimes + "| " + kTimes + "(?![a-z0-9])| ?" + kPieces + R"()\)? *(?=\S))") ||
      text.has("^" + kTimes + R"(([1-9]|1[0-5]) +(?=\S))") ||
      text.has("^([1-9]|1[0-6]) +(?!" + unit + R"()(?:x(?=\d{4}))?(?=\S))"))
    return Counted{static_cast<int>(text.number()), text.after()};
  return count_in_words(name);
}

/// The "x4" of a drive counts lanes, and the "X3" of a card counts fans.
bool is_part_of_model(Kind kind, const TextMatcher& text, const std::string& name) {
  const std::string before = text.before();
  if (matches(before, R"((pci-?e|gen ?\d|\d\.0)$)")) return true;
  if (kind == Kind::ram) return matches(before, R"(\d ?g[bo]?$)") && !matches(before, R"(\d ?(x|×) ?\d)");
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
  const bool found =
      text.has("(?: +x| *×| *\\*) ?" + count + "$") || text.has(" " + count + " ?(?:" + kTimes + "|" + kPieces + ")$");
  if (!found || text.before().empty() || is_part_of_model(kind, text, name)) return std::nullopt;
  return Counted{static_cast<int>(text.number()), text.before()};
}

}  // namespace

std::optional<int> take_count(Kind kind, std::string& name) {
  const std::string trimmed = reports::trim(name);
  auto counted = leading_count(kind, trimmed);
  if (!counted) counted = trailing_count(kind, trimmed);
  if (!counted) return std::nullopt;
  name = counted->name;
  // A plural, though "4070S" may mean a Super.
  if (kind == Kind::gpu && counted->count > 1) name = std::regex_replace(name, compiled(R"((\d{4}|P40)'?s\b)"), "$1");
  return counted->count;
}

}  // namespace planner
