#include "planner/hardware/build_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/catalog/dates.h"
#include "planner/hardware/power.h"
#include "planner/hardware/setup.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::Finding;
using reports::Severity;

template <class Wanted>
const Part* cheapest(const Catalog& catalog, Wanted wanted) {
  const Part* found = nullptr;
  for (const Part& part : catalog.parts) {
    if (part.unit_price && wanted(part) && (found == nullptr || part.unit_price < found->unit_price)) found = &part;
  }
  return found;
}

CoolingOption other_cooler(const Rig& rig, const Catalog& catalog, Cooler cooler, const char* name,
                           const char* effect) {
  const Part& card = *rig.one(Kind::gpu);
  const Part* variant = cheapest(catalog, [&](const Part& part) {
    return card.spec != nullptr && part.spec == card.spec && part.cooler == cooler;
  });
  if (variant == nullptr) return {name, fmt::format("{}; the catalog has none of this chip", effect)};
  CoolingOption option{name, fmt::format("{}: {}", effect, variant->name)};
  if (card.unit_price) option.price = (variant->unit_price.value_or(0) - *card.unit_price) * rig.count(Kind::gpu);
  return option;
}

}  // namespace

std::vector<Finding> overspending(const Rig& rig) {
  const Constants& known = constants();
  std::vector<Finding> notes;
  const auto note = [&notes](const Part* part, const std::string& message, const char* remedy) {
    if (!part->owned) notes.push_back({"overspend", Severity::note, std::nullopt, message, remedy});
  };
  const int cards = rig.count(Kind::gpu);
  if (cards == 0) return notes;
  for (const Item& ram : rig[Kind::ram]) {
    if (ram->speed_mts.value_or(0) <=
        (ram->ram_type && same_standard(*ram->ram_type, "DDR4") ? known.fast_ddr4_mts : known.fast_ddr5_mts))
      continue;
    note(ram.part, fmt::format("RAM at {} MT/s trains no faster than standard RAM.", ram->speed_mts.value_or(0)),
         "Buy capacity, not clock.");
  }
  if (const Part* cpu = rig.one(Kind::cpu)) {
    if (cpu->cores > std::max(12.0, known.surplus_cores_per_gpu * cards)) {
      note(cpu,
           fmt::format("{} cores are far more than {} can use.", cpu->cores.value_or(0),
                       reports::counted(cards, "card")),
           "Unless other work needs them, buy a smaller CPU.");
    }
    if (cards <= 2 && cpu->lanes > 32) {
      note(cpu,
           fmt::format("{} PCIe lanes buy nothing for {}.", cpu->lanes.value_or(0), reports::counted(cards, "card")),
           "Unless more cards will follow, use a desktop platform.");
    }
  }
  const Part* enclosure = rig.one(Kind::computer_case);
  const auto thickness = rig.total(Kind::gpu, &Part::slots);
  if (enclosure != nullptr && enclosure->slots >= 9.0 && thickness && *thickness + cards <= 6) {
    note(enclosure, "A case this large runs the cards only 2 to 5 C cooler.",
         "A mid tower with a mesh front will do, if the board fits it.");
  }
  const Power power = power_of(rig, {230, 16});
  if (!power.psu_advised && power.cpu > 0 &&
      power.psu > std::max(850.0, 2.2 * (power.gpus_uncapped + power.cpu + power.rest))) {
    note(rig.one(Kind::psu), fmt::format("The PSU gives {:.0f} W for a load of {:.0f} W.", power.psu, power.load),
         "Unless more cards will follow, buy a smaller one.");
  }
  return notes;
}

std::vector<Finding> price_findings(const Build& build, std::chrono::sys_days today) {
  std::vector<std::string> stale;
  std::vector<std::string> unpriced;
  bool volatile_price = false;
  for (const Part& part : build.parts) {
    if (part.owned) continue;
    if (!part.unit_price) unpriced.push_back(title_of(part.kind));
    if (!part.unit_price || !part.price_date) continue;
    if (static_cast<double>((today - parse_date(*part.price_date, part.name)).count()) <= constants().stale_days)
      continue;
    stale.push_back(fmt::format("{} ({})", title_of(part.kind), part.price_date.value_or("")));
    volatile_price = volatile_price || part.kind == Kind::gpu || part.kind == Kind::ram || part.kind == Kind::storage;
  }
  std::vector<Finding> findings;
  if (!stale.empty()) {
    findings.push_back(
        {"price_stale", volatile_price ? Severity::warning : Severity::note, std::nullopt,
         fmt::format("These prices are over {:.0f} days old: {}.{}", constants().stale_days, reports::join(stale),
                     volatile_price ? " GPU, RAM and storage prices moved several-fold in 2026." : ""),
         "Get quotes, and give them with --prices FILE."});
  }
  if (!unpriced.empty()) {
    findings.push_back(
        {"price_unknown", Severity::note, std::nullopt,
         fmt::format("The total and the break-even are unknown, for lack of a price for: {}.", reports::join(unpriced)),
         "Give a price in the build, or with --prices FILE."});
  }
  return findings;
}

std::vector<CoolingOption> cooling_options(const Rig& rig, const Conditions& conditions, const Catalog& catalog) {
  const Part* card = rig.one(Kind::gpu);
  if (card == nullptr || card->cooler == Cooler::passive) return {};
  std::vector<CoolingOption> options;
  if (card->cooler.value_or(Cooler::open_air) == Cooler::open_air)
    options.push_back(other_cooler(rig, catalog, Cooler::blower, "Blowers", "medium risk, and loud"));
  const Part* frame = cheapest(catalog, [](const Part& part) { return part.style == CaseStyle::open_frame; });
  const Part* riser = cheapest(catalog, [](const Part& part) { return part.riser; });
  if (frame != nullptr && riser != nullptr && !rig.has_case(CaseStyle::open_frame)) {
    const Part* enclosure = rig.one(Kind::computer_case);
    const double saved = enclosure == nullptr || enclosure->owned ? 0 : enclosure->unit_price.value_or(0);
    options.push_back({"Gaps", "low risk: an open frame with risers",
                       frame->unit_price.value_or(0) + riser->unit_price.value_or(0) * rig.count(Kind::gpu) - saved});
  }
  constexpr double kMildCap = 0.8;
  if (const double cap = std::round(card->watts.value_or(0) * kMildCap);
      cap > 0 && cap < card_watts(*card, rig.power_cap_w)) {
    options.push_back(
        {"Power cap",
         fmt::format("a fifth less heat at {:.0f} W{}", cap, describe_loss(loss_under_cap(rig, conditions, cap))), 0});
  }
  if (card->cooler != Cooler::water)
    options.push_back(other_cooler(rig, catalog, Cooler::water, "Water", "low risk, with a radiator for each card"));
  return options;
}

}  // namespace planner
