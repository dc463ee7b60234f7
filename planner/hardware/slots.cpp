#include "planner/hardware/slots.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace planner {
namespace {

/// Puts each card in the first free slot, which is the most compact placement for this order of cards.
std::optional<Layout> place(const std::vector<Placement>& cards, const Rig& rig, int min_lanes) {
  const auto slots = rig.pcie_slots();
  Layout layout{cards};
  auto slot = slots.begin();
  int first_free = 1;
  for (Placement& card : layout.cards) {
    slot = std::find_if(slot, slots.end(), [&](const PcieSlot& candidate) {
      return candidate.position >= first_free && candidate.needs_riser != true &&
             candidate.lanes.value_or(16) >= min_lanes;
    });
    if (slot == slots.end()) return std::nullopt;
    card.slot = *slot;
    first_free = slot->position.value_or(0) + card.thickness + rig.free_slots_between;
  }
  return layout;
}

bool fits_case(const Rig& rig, const Layout& layout) {
  return layout.case_slots_needed() <= rig.spec_of(Kind::computer_case, &Part::slots).value_or(INFINITY);
}

/// One for each card, the thinnest first.
std::vector<Placement> unplaced_cards(const Rig& rig) {
  std::vector<Placement> cards;
  for (const Item& card : rig[Kind::gpu])
    cards.insert(cards.end(), static_cast<size_t>(card.count), Placement{.thickness = thickness_of(*card.part)});
  std::ranges::sort(cards, {}, &Placement::thickness);
  return cards;
}

void keep_shorter(std::optional<Layout>& shortest, Layout layout) {
  if (!shortest || layout.case_slots_needed() < shortest->case_slots_needed()) shortest = std::move(layout);
}

/// "x16", or empty if the board has no slot at this position.
std::string slot_label(const Rig& rig, int position) {
  const auto slots = rig.pcie_slots();
  const auto slot = std::ranges::find(slots, position, &PcieSlot::position);
  if (slot == slots.end()) return "";
  if (!slot->lanes) return "x?";
  return fmt::format("x{}", *slot->lanes);
}

/// Empty if no card covers this position.
std::optional<std::string> draw_card_at(const Layout& layout, int position) {
  for (size_t i = 0; i < layout.cards.size(); ++i) {
    const int offset = position - layout.cards[i].slot.position.value_or(0);
    if (offset == 0) return fmt::format("|===== card {} =====|", i + 1);
    if (offset > 0 && offset < layout.cards[i].thickness) return fmt::format("|{:18}|", "");
  }
  return std::nullopt;
}

}  // namespace

int thickness_of(const Part& card) { return static_cast<int>(std::ceil(card.slots.value_or(1))); }

bool has_too_few_slots(const Rig& rig) {
  const auto slots = rig.pcie_slots();
  return !slots.empty() && rig.count(Kind::gpu) > std::ssize(slots);
}

bool can_lay_out(const Rig& rig) {
  const auto slots = rig.pcie_slots();
  if (slots.empty() || rig.has_case(CaseStyle::open_frame) || !rig.total(Kind::gpu, &Part::slots)) return false;
  return std::ranges::all_of(slots, [](const PcieSlot& slot) { return slot.position.has_value(); });
}

std::optional<Layout> lay_out(const Rig& rig) {
  if (!can_lay_out(rig) || has_too_few_slots(rig)) return std::nullopt;
  std::vector<Placement> cards = unplaced_cards(rig);
  // If no layout fits the case, the caller is given the one that comes nearest.
  std::optional<Layout> shortest;
  // Cards of mixed thickness may fit in only one order.
  constexpr int kMaxOrders = 5040;
  for (const int min_lanes : {8, 1}) {
    int orders = 0;
    do {
      std::optional<Layout> layout = place(cards, rig, min_lanes);
      if (!layout) continue;
      if (fits_case(rig, *layout)) return layout;
      keep_shorter(shortest, std::move(*layout));
    } while (std::ranges::next_permutation(cards, {}, &Placement::thickness).found && ++orders < kMaxOrders);
  }
  return shortest;
}

int best_gap(Rig rig) {
  if (rig.count(Kind::gpu) < 2) return 0;
  if (rig.has_case(CaseStyle::open_frame)) return 2;
  rig.free_slots_between = 1;
  const auto spaced = lay_out(rig);
  if (!spaced || !fits_case(rig, *spaced) || narrowest_slot(rig).value_or(16) < 8) return 0;
  return 1;
}

std::optional<int> narrowest_slot(const Rig& rig) {
  const auto cards = static_cast<size_t>(rig.count(Kind::gpu));
  if (cards == 0 || cards > rig.pcie_slots().size()) return std::nullopt;
  std::vector<std::optional<int>> lanes;
  if (const auto layout = lay_out(rig)) {
    for (const Placement& card : layout->cards) lanes.push_back(card.slot.lanes);
  } else {
    for (const PcieSlot& slot : rig.pcie_slots()) lanes.push_back(slot.lanes);
  }
  std::ranges::sort(lanes, std::greater());
  return lanes[cards - 1];
}

std::vector<std::string> draw_layout(const Rig& rig, const Layout& layout) {
  const auto case_slots = static_cast<int>(rig.spec_of(Kind::computer_case, &Part::slots).value_or(0));
  const int last_position =
      std::max({case_slots, layout.case_slots_needed(), rig.pcie_slots().back().position.value_or(0)});
  std::vector<std::string> lines;
  for (int position = 1; position <= last_position; ++position) {
    const std::optional<std::string> card = draw_card_at(layout, position);
    std::string line = fmt::format("{:2} {:>3}  {}", position, slot_label(rig, position), card.value_or("."));
    if (card && case_slots > 0 && position > case_slots) line += "  past the case's last slot";
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace planner
