#include "planner/catalog/name_specs.h"

#include <algorithm>
#include <regex>

#include "reports/support/data_files.h"
#include "reports/support/json.h"
#include "reports/support/text.h"

namespace planner {
namespace {

/// A row of data/platforms.json: the socket and RAM type that a chipset or CPU series implies.
struct Platform {
  Kind kind = Kind::other;
  std::string pattern;
  std::string socket;
  std::optional<std::string> ram_type;
};

void fields(auto& field, Platform& platform) {
  field.required("kind", platform.kind);
  field.required("pattern", platform.pattern);
  field.required("socket", platform.socket);
  field("ram_type", platform.ram_type);
}

/// Searches a part's name for regular expressions in lower case, and keeps the last match.
class NameMatcher {
 public:
  explicit NameMatcher(const std::string& text) : text_(reports::lower(text)) {}
  bool has(const std::string& pattern) { return std::regex_search(text_, match_, std::regex(pattern)); }
  /// A group of the last match.
  std::string text(size_t group = 0) const { return match_[group]; }
  double number(size_t group = 1) const { return std::stod(match_[group]); }

 private:
  std::string text_;
  std::smatch match_;
};

void read_psu(NameMatcher& name, Part& part) {
  if (name.has(R"((?:^|\D)([1-9]\d{2,3}) ?(w|watts?)\b)")) {
    part.watts = name.number();
  } else if (name.has(R"(\b([1-3](\.\d{1,2})?) ?kw\b)")) {
    part.watts = name.number() * 1000;
  } else if (name.has(R"((?:^|\D)((?:[3-9]|[12]\d)[05]0)(?!\d))")) {
    // Model names such as RM1000x carry the rating.
    part.watts = name.number();
    part.estimated.emplace_back("watts");
  }
  if (name.has(R"(atx ?([23])(\.\d+)?\b)")) part.atx = name.number();
  const std::vector<std::string> tiers = names_of(PsuTier{});
  if (name.has("bronze|gold|platinum|titanium"))
    part.tier = static_cast<PsuTier>(std::ranges::find(tiers, name.text()) - tiers.begin());
}

void read_ram(NameMatcher& name, Part& part) {
  if (name.has(R"(\b([1-8]) ?x ?([1-9]\d{0,2}) ?gb)")) {
    part.modules = static_cast<int>(name.number());
    part.gb = name.number() * name.number(2);
  } else if (name.has(R"(\b([1-9]\d{0,3}) ?gb)")) {
    part.gb = name.number();
    if (name.has("kit")) part.modules = 2;
    if (name.has("kit of ([1-8])")) part.modules = static_cast<int>(name.number());
  }
  if (name.has("ddr[2-6]")) part.ram_type = reports::upper(name.text());
  if (part.ram_type && name.has("so-?dimm")) *part.ram_type += " SO-DIMM";
  if (name.has(R"(ddr[2-6][- ]([1-9]\d{3})\b)")) part.speed_mts = static_cast<int>(name.number());
  if (name.has("rdimm|registered|udimm|unbuffered")) part.registered = name.text().starts_with('r');
}

void read_platform(NameMatcher& name, Part& part) {
  static const auto platforms = reports::read_key<std::vector<Platform>>(reports::load_data_file("platforms.json"),
                                                                         "platforms.json", "platforms");
  for (const Platform& platform : platforms) {
    if (platform.kind != part.kind || !name.has(platform.pattern)) continue;
    part.socket = platform.socket;
    part.ram_type = platform.ram_type;
    if (name.has("ddr[45]")) part.ram_type = reports::upper(name.text());
    part.estimated.emplace_back("socket");
    return;
  }
}

/// A partner card that the catalog lacks. It starts as its chip's reference card.
void read_card(NameMatcher& name, Part& card) {
  card.length_mm.reset();
  card.plugs_8pin = card.plugs_16pin = std::nullopt;
  if (name.has(R"(\b([1-9]\d?) ?gb?\b)")) card.gb = name.number();
  const auto reference_cooler = card.cooler;
  if (name.has("blower|turbo")) card.cooler = Cooler::blower;
  if (name.has("water|liquid|hydro|hybrid")) card.cooler = Cooler::water;
  // A partner card is rarely thinner than the reference card, unless it has another type of cooler.
  if (card.cooler != reference_cooler) card.slots.reset();
  if (card.slots) card.estimated.emplace_back("slots");
}

}  // namespace

void read_specs_from_name(Part& part) {
  NameMatcher name(part.name);
  if (part.kind == Kind::gpu && part.spec != nullptr) read_card(name, part);
  if (part.kind == Kind::psu) read_psu(name, part);
  if (part.kind == Kind::ram) read_ram(name, part);
  if (part.kind == Kind::cpu || part.kind == Kind::motherboard) read_platform(name, part);
  if (part.kind == Kind::cooler && name.has(R"((?:^|\D)(240|280|360|420)(?!\d))")) part.radiator_mm = name.number();
  part.riser = part.kind == Kind::other && name.has("riser");
}

std::optional<int> take_count(std::string& name) {
  if (name.find_first_of("xX×") == std::string::npos) return std::nullopt;
  static const std::regex kCounted(R"(^\s*([1-9]\d?) ?(?:x|X|×) +(.+)$|^(.+) (?:x|×)([2-8])\s*$)");
  std::smatch match;
  if (!std::regex_match(name, match, kCounted)) return std::nullopt;
  // Only one of the two alternatives matched, and the other's groups are empty.
  const int count = std::stoi(match.str(1) + match.str(4));
  name = match.str(2) + match.str(3);
  return count;
}

}  // namespace planner
