#include "planner/catalog/card_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <regex>

#include "reports/support/errors.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::InputError;

constexpr size_t kMaxLength = 1000;
constexpr int kMaxCardsInSet = 64;

struct CountedName {
  std::string name;
  int count = 1;
};

std::vector<std::string> split_into_cards(const std::string& text) {
  static const std::regex kPlusInName(R"((max)\+)", std::regex::icase);
  // A shop's name for a card may go on after a comma, with its memory.
  static const std::regex kCommaInName(R"(,(?= *(\d+ ?gb?( gddr\w+)?|gddr\w+) *($|[,+])))", std::regex::icase);
  static const std::regex kSeparator(R"(,? +and +|[+;&])", std::regex::icase);
  const std::string names = std::regex_replace(std::regex_replace(text, kPlusInName, "$1 "), kCommaInName, "");
  return reports::split(std::regex_replace(names, kSeparator, ","), ',');
}

CountedName take_card_count(const std::string& text) {
  static const std::regex kBefore(R"((\d{1,3}) *(?:x|X|×|\*) *(.+))");
  // A capital X after a word, as in "Twin X2", counts fans, and the x16 of "PCIe 4.0 x16" counts lanes.
  static const std::regex kAfter(R"((.+?)(?: +x| *×| *\*) *(\d{1,3})|(.+\d) *[xX] *(\d{1,3}))");
  static const std::regex kLanes(R"(pci.*x16$)", std::regex::icase);
  static const std::map<std::string, int> kWords{{"a", 1},   {"an", 1},    {"one", 1},
                                                 {"two", 2}, {"three", 3}, {"four", 4}};
  std::smatch match;
  if (std::regex_match(text, match, kBefore)) return {match.str(2), std::stoi(match.str(1))};
  // Only one of the two alternatives matches, and the other's groups are empty.
  if (!std::regex_search(text, kLanes) && std::regex_match(text, match, kAfter))
    return {match.str(1) + match.str(3), std::stoi(match.str(2) + match.str(4))};
  const size_t space = text.find(' ');
  const auto word = kWords.find(reports::lower(text.substr(0, space)));
  if (space != std::string::npos && word != kWords.end()) return {text.substr(space + 1), word->second};
  return {text};
}

Part counted_card(const std::string& text, const Catalog& catalog, const std::string& flag) {
  if (text.empty()) throw InputError(flag + ": a card's name is missing. Give a set such as '2x 3090, 1x 3060'.");
  if (auto card = catalog.find_exactly(Kind::gpu, text)) return *card;
  const CountedName counted = take_card_count(text);
  if (counted.count < 1)
    throw InputError(fmt::format("{}: {} has a count of 0. Leave it out.", flag, reports::in_quotes(text)));
  PartLookup found = catalog.find(Kind::gpu, counted.name, flag);
  if (!found.part) throw InputError(found.problem);
  found.part->count = counted.count;
  return *found.part;
}

void add_card(const Part& card, std::vector<Part>& cards) {
  const auto same = std::ranges::find_if(
      cards, [&card](const Part& other) { return other.name == card.name && other.gb == card.gb; });
  if (same == cards.end()) {
    cards.push_back(card);
  } else {
    same->count += card.count;
  }
}

void check_set(const std::vector<Part>& cards, const std::string& flag) {
  int total = 0;
  for (const Part& card : cards) {
    total += card.count;
    if (cards.size() > 1 && card.has_unified_memory())
      throw InputError(fmt::format("{}: the {} has unified memory, and cannot be mixed with other GPUs. Give it alone.",
                                   flag, card.spec->name));
  }
  if (total > kMaxCardsInSet)
    throw InputError(fmt::format("{}: {} cards are past the limit of {}. Give fewer.", flag, total, kMaxCardsInSet));
}

}  // namespace

std::vector<Part> parse_card_set(const std::string& text, const Catalog& catalog, const std::string& flag) {
  if (text.size() > kMaxLength)
    throw InputError(fmt::format("{}: past the limit of 1,000 characters. Give counts, as in '8x 3090'.", flag));
  const std::string whole = reports::trim(text);
  if (const std::string word = reports::lower(whole); word == "none" || word == "cpu") return {};
  if (auto card = catalog.find_exactly(Kind::gpu, whole)) return {*card};
  std::vector<Part> cards;
  for (const std::string& piece : split_into_cards(whole)) {
    add_card(counted_card(reports::trim(piece), catalog, flag), cards);
    check_set(cards, flag);
  }
  return cards;
}

}  // namespace planner
