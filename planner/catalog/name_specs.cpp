#include "planner/catalog/name_specs.h"

#include <algorithm>
#include <cmath>

#include "planner/catalog/patterns.h"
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

/// "1 600 W" is one number, but "Core Reactor 2 850 W" is a model and its rating.
bool is_version_then_rating(const TextMatcher& name) {
  if (name.after(1).front() != ' ') return false;
  const bool follows_model = matches(name.before(1), "[a-z] $") && !matches(name.before(1), "(psu|alimentation|atx) $");
  return follows_model && name.number(2) >= 400;
}

void read_psu(TextMatcher& name, Part& part) {
  if (name.has(R"((?:^|[^\w,.])([12])[,.' ](\d{3})[ -]?(w|watts?)\b)") && !is_version_then_rating(name)) {
    part.watts = name.number() * 1000 + name.number(2);
  } else if (name.has(R"((?:^|\D)([1-9]\d{2,3})[ -]?(w|watts?)\b)")) {
    part.watts = name.number();
  } else if (name.has(R"(\b([1-3]([.,]\d{1,2})?) ?kw\b)")) {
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

void set_kit(double modules, double module_gb, Part& part) {
  part.modules = static_cast<int>(modules);
  part.gb = modules * module_gb;
}

void read_ram_size(TextMatcher& name, Part& part) {
  const std::string modules = R"(\b([1-9]|1[026]|24|32))";
  const std::string times = R"( ?(?:x|×|\*) ?)";
  if (name.has(modules + times + R"(([1-9]\d{0,2}) ?g[bo]?\b)") ||
      name.has(modules + times + R"((4|8|16|24|32|48|64|96|128|256)\b)")) {
    set_kit(name.number(), name.number(2), part);
  } else if (name.has(R"(\b([1-9]\d{0,2}) ?g[bo]?)" + times + R"(([1-9]|1[026]|24|32)\b)")) {
    set_kit(name.number(2), name.number(), part);
  } else if (name.has(R"(\b([1-9]\d{0,3}|\d[.,]\d) ?(g|t)(?:i?[bo]?|igs?)\b)")) {
    part.gb = name.number() * (name.text(2) == "t" ? 1024 : 1);
    if (name.has("kit")) part.modules = 2;
    if (name.has("kit of ([1-8])")) part.modules = static_cast<int>(name.number());
  }
}

void read_ram(TextMatcher& name, Part& part) {
  read_ram_size(name, part);
  if (name.has(R"(ddr[2-6]l?[- ]([1-9]\d{3}|[3-8]\d\d)\b(?! ?g))") ||
      name.has(R"(\b([1-9]\d{3}) ?(mhz|mt/s|cl?\d\d\b))") ||
      name.has(R"(\b(2666|2933|3200|3600|4800|5200|5600|6000|6400)\b)"))
    part.speed_mts = static_cast<int>(name.number());
  if (name.has(R"((?:ddr|\bpc)([2-6])(?!\d))")) {
    part.ram_type = "DDR" + name.text(1);
  } else if (part.speed_mts >= 2666) {
    // DDR3 ends below 2666 MT/s, and DDR5 starts at 4800.
    part.ram_type = part.speed_mts >= 4800 ? "DDR5" : "DDR4";
    part.estimated.emplace_back("ram_type");
  }
  if (part.ram_type && name.has("so-?dimm")) *part.ram_type += " SO-DIMM";
  if (name.has(R"(rdimm|registered|\breg\b|udimm|unbuffered)")) part.registered = name.text().starts_with('r');
}

void read_drive(TextMatcher& name, Part& part) {
  if (name.has(R"(\b([1-9]\d{0,3}(?:[.,]\d{1,3})?) ?(g|t)[bo]\b(?!/s))"))
    part.gb = std::min(std::round(name.number() * (name.text(2) == "t" ? 1000 : 1)), 1e6);
  if (name.has(R"(ssd|nvme|solid state|\bm\.2)")) {
    part.medium = DriveType::ssd;
  } else if (name.has(R"(hdd|hard d(isk|rive)|rpm\b)")) {
    part.medium = DriveType::hdd;
  }
}

void read_cpu(TextMatcher& name, Part& part) {
  if (name.has(R"(\b([1-9]\d{1,2}) ?(w|watts?)\b)")) part.watts = name.number();
  if (name.has(R"(\b([1-9]\d{0,2})[ -]cores?\b(?! (i\d|ultra|2)))")) part.cores = static_cast<int>(name.number());
}

void read_board_size(TextMatcher& name, Part& part) {
  if (name.has(R"(\bitx\b)")) {
    part.form_factor = "Mini-ITX";
    // The standard has room for one slot.
    part.pcie_slots = {PcieSlot{}};
  } else if (name.has(R"(\b(micro[ -]?|m-?|u)atx\b)")) {
    part.form_factor = "Micro ATX";
  } else if (name.has(R"(\be-?atx\b)")) {
    part.form_factor = "E-ATX";
  } else if (!name.has(R"(\bxl[ -]atx)") && name.has(R"(\b(atx|eeb|ceb)\b)")) {
    part.form_factor = reports::upper(name.text());
  }
}

void read_cooler(TextMatcher& name, Part& part) {
  const bool is_liquid = name.has(R"(liquid|water|\baio\b)");
  if (name.has(R"((?:^|\D)(240|280|360|420)(?![\d.]))") || (is_liquid && name.has(R"(\b(120|140) ?mm)")))
    part.radiator_mm = name.number();
}

void read_platform(TextMatcher& name, Part& part) {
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
void read_card(TextMatcher& name, Part& card) {
  card.length_mm.reset();
  card.plugs_8pin = card.plugs_16pin = std::nullopt;
  const auto reference_cooler = card.cooler;
  if (name.has("blower|turbo")) card.cooler = Cooler::blower;
  if (name.has("water|liquid|hydro|hybrid")) card.cooler = Cooler::water;
  // A partner card is rarely thinner than the reference card, unless it has another type of cooler.
  if (card.cooler != reference_cooler) card.slots.reset();
  if (card.slots) card.estimated.emplace_back("slots");
}

}  // namespace

void read_specs_from_name(Part& part) {
  TextMatcher name(part.name);
  if (part.kind == Kind::gpu && name.has(R"(\b([1-9]\d?) ?gb?\b)")) part.gb = name.number();
  if (part.kind == Kind::gpu && part.spec != nullptr) read_card(name, part);
  if (part.kind == Kind::gpu && part.spec == nullptr && name.has(R"(\b([1-9]\d{1,2}) ?w\b)"))
    part.watts = name.number();
  if (part.kind == Kind::cpu) read_cpu(name, part);
  if (part.kind == Kind::motherboard) read_board_size(name, part);
  if (part.kind == Kind::storage) read_drive(name, part);
  if (part.kind == Kind::computer_case && name.has("open[ -](air|frame)|mining (frame|rig)"))
    part.style = CaseStyle::open_frame;
  if (part.kind == Kind::psu) read_psu(name, part);
  if (part.kind == Kind::ram) read_ram(name, part);
  if (part.kind == Kind::cpu || part.kind == Kind::motherboard) read_platform(name, part);
  if (part.kind == Kind::cooler) read_cooler(name, part);
  part.riser = part.kind == Kind::other && name.has("riser");
  if (part.kind == Kind::other && name.has("bifurcat") && !name.has(R"(m\.2|nvme)"))
    part.extra_slots = name.has("x4.?x4.?x4") ? 3 : 1;
}

}  // namespace planner
