#include "planner/search/options.h"

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"

namespace planner {
namespace {

constexpr int kMaxModules = 12;

int count_of(const std::vector<Item>& items) {
  int count = 0;
  for (const Item& item : items) count += item.count;
  return count;
}

}  // namespace

Choices::Choices(Wishes wishes, const Catalog& catalog) : wishes_(std::move(wishes)), catalog_(catalog) {
  for (int gpus = wishes_.gpus; gpus <= std::max(wishes_.gpus, wishes_.most_gpus); ++gpus) {
    add_cards(gpus);
    add_storage(gpus);
    add_cases(gpus);
  }
  add_psus();
  add_ram();
  for (const Kind kind : {Kind::cpu, Kind::motherboard, Kind::cooler}) {
    for (const Part* part : on_sale(kind)) space[kind].push_back(make_option({{part}}));
  }
  for (const Kind kind : {Kind::cpu, Kind::motherboard, Kind::cooler, Kind::ram, Kind::psu}) {
    if (const std::vector<Item> items = fixed(kind); !items.empty()) space[kind] = {make_option(items)};
  }
  for (std::vector<Option>& options : space.options) std::ranges::stable_sort(options, {}, &Option::price);
}

std::vector<Item> Choices::fixed(Kind kind) const {
  std::vector<Item> items;
  for (const Part& part : wishes_.fixed) {
    if (part.kind == kind) items.push_back({&part, part.count});
  }
  return items;
}

std::vector<const Part*> Choices::on_sale(Kind kind) const {
  std::vector<const Part*> parts;
  for (const Part& part : catalog_.parts) {
    if (part.kind == kind && part.unit_price && (wishes_.allow_used || !part.used)) parts.push_back(&part);
  }
  return parts;
}

std::vector<const Part*> Choices::cards_on_sale() {
  std::vector<const Part*> cards = on_sale(Kind::gpu);
  std::erase_if(cards, [&](const Part* card) {
    return card->spec == nullptr || (wishes_.chip != nullptr && card->spec != wishes_.chip);
  });
  if (!cards.empty() || wishes_.chip == nullptr) return cards;
  // A chip that is no longer sold new is bought used, or failing that is planned as its reference card.
  for (const Part& part : catalog_.parts) {
    if (part.spec == wishes_.chip && part.unit_price) cards.push_back(&part);
  }
  if (cards.empty()) cards.push_back(&made_up_.emplace_back(catalog_.card_of_chip(*wishes_.chip)));
  return cards;
}

void Choices::add_for(int gpus, Kind kind, Option option) {
  option.least_cards = option.most_cards = gpus + wishes_.later_gpus;
  space[kind].push_back(std::move(option));
}

void Choices::add_cards(int gpus) {
  std::vector<Item> owned = fixed(Kind::gpu);
  const auto pinned = std::ranges::find_if(owned, [](const Item& card) { return !card->owned; });
  const std::vector<const Part*> cards = pinned != owned.end() ? std::vector{pinned->part} : cards_on_sale();
  if (pinned != owned.end()) owned.erase(pinned);
  const int to_buy = gpus + wishes_.later_gpus - count_of(owned);
  if (to_buy <= 0) {
    space[Kind::gpu].push_back(make_option(owned));
    return;
  }
  for (const Part* card : cards) {
    std::vector<Item> items = owned;
    items.push_back({card, to_buy});
    Option& option = space[Kind::gpu].emplace_back(make_option(items));
    option.deferred = card->unit_price.value_or(0) * wishes_.later_gpus;
  }
}

/// Every usual number of each kit. The search keeps those that reach the size advised for the cards.
void Choices::add_ram() {
  for (const Part* kit : on_sale(Kind::ram)) {
    for (const int count : {1, 2, 4, 6, 8, 12}) {
      const int modules = count * kit->modules.value_or(1);
      // Fewer modules would leave most of the memory channels empty.
      if (!kit->gb || modules > kMaxModules || modules < (kit->registered == true ? 4 : 2)) continue;
      space[Kind::ram].emplace_back(make_option({{kit, count}})).ram_gb = *kit->gb * count;
    }
  }
}

void Choices::add_storage(int gpus) {
  std::vector<Item> drives = fixed(Kind::storage);
  const double ssd_gb = wishes_.ssd_gb.value_or(std::max(1000.0, constants().ssd_gb_per_gpu * gpus));
  for (const auto& [medium, gb] :
       {std::pair(Medium::ssd, ssd_gb), std::pair(Medium::hdd, wishes_.bulk_gb.value_or(constants().bulk_gb))}) {
    const auto covers = [wanted = medium](const Item& drive) { return drive->medium.value_or(Medium::ssd) == wanted; };
    if (gb <= 0 || std::ranges::any_of(drives, covers)) continue;
    std::optional<Option> best;
    for (const Part* drive : on_sale(Kind::storage)) {
      if (drive->medium != medium || !drive->gb) continue;
      const Option option = make_option({{drive, static_cast<int>(std::ceil(gb / *drive->gb))}});
      // Each further drive takes a slot or a bay, so it must save more than a twentieth.
      const auto weight = [](const Option& of) { return of.price * (1 + 0.05 * of.items.front().count); };
      if (!best || weight(option) < weight(*best)) best = option;
    }
    if (best) drives.push_back(best->items.front());
  }
  add_for(gpus, Kind::storage, make_option(drives));
}

void Choices::add_cases(int gpus) {
  const std::vector<Item> pinned = fixed(Kind::computer_case);
  const std::vector<const Part*> extras_on_sale = on_sale(Kind::other);
  const auto riser = std::ranges::find_if(extras_on_sale, &Part::riser);
  for (const Part* enclosure : pinned.empty() ? on_sale(Kind::computer_case) : std::vector{pinned.front().part}) {
    std::vector<Item> extras = fixed(Kind::other);
    const bool has_risers = std::ranges::any_of(extras, [](const Item& extra) { return extra->riser; });
    if (enclosure->style == CaseStyle::open_frame && riser != extras_on_sale.end() && !has_risers)
      extras.push_back({*riser, gpus + wishes_.later_gpus});
    add_for(gpus, Kind::computer_case, make_option({{enclosure}}, extras));
  }
}

void Choices::add_psus() {
  const int cards = std::max(wishes_.gpus, wishes_.most_gpus) + wishes_.later_gpus;
  for (const Part* unit : on_sale(Kind::psu)) {
    for (const auto& [units, least_cards] : {std::pair(1, 1), std::pair(2, 2), std::pair(3, 5)}) {
      if (cards >= least_cards) space[Kind::psu].emplace_back(make_option({{unit, units}})).least_cards = least_cards;
    }
  }
}

}  // namespace planner
