#include "planner/hardware/slots.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace planner {
namespace {

/// Puts each card in the first free slot, which is the most compact placement for this order of cards.
std::optional<SlotLayout> place(const std::vector<CardPosition>& cards, const Hardware& hardware, int min_lanes) {
  const auto slots = hardware.pcie_slots();
  SlotLayout layout{cards};
  auto slot = slots.begin();
  int first_free = 1;
  for (CardPosition& card : layout.cards) {
    slot = std::find_if(slot, slots.end(), [&](const PcieSlot& candidate) {
      return candidate.position >= first_free && candidate.needs_riser != true &&
             candidate.lanes.value_or(16) >= min_lanes;
    });
    if (slot == slots.end()) return std::nullopt;
    card.slot = *slot;
    first_free = slot->position.value_or(0) + card.thickness + hardware.free_slots_between;
  }
  return layout;
}

bool fits_case(const Hardware& hardware, const SlotLayout& layout) {
  return layout.case_slots_needed() <= hardware.spec_of(Kind::computer_case, &Part::slots).value_or(INFINITY);
}

/// One for each card, the thinnest first.
std::vector<CardPosition> unplaced_cards(const Hardware& hardware) {
  std::vector<CardPosition> cards;
  for (const Item& card : hardware[Kind::gpu])
    cards.insert(cards.end(), static_cast<size_t>(card.count), CardPosition{.thickness = thickness_of(*card.part)});
  std::ranges::stable_sort(cards, {}, &CardPosition::thickness);
  return cards;
}

void keep_shorter(std::optional<SlotLayout>& shortest, SlotLayout layout) {
  if (!shortest || layout.case_slots_needed() < shortest->case_slots_needed()) shortest = std::move(layout);
}

/// Every slot is filled, and the widest are shared.
std::optional<int> narrowest_with_split_slots(const Hardware& hardware) {
  std::vector<std::optional<int>> lanes;
  for (const PcieSlot& slot : hardware.pcie_slots()) lanes.push_back(slot.lanes);
  const auto [narrowest, widest] = std::ranges::minmax(lanes);
  if (!narrowest) return std::nullopt;
  int ways = 2;
  for (const Item& extra : hardware[Kind::other]) ways = std::max(ways, extra->extra_slots.value_or(0) + 1);
  return std::min(*narrowest, widest.value_or(0) / ways);
}

/// "x16", or empty if the board has no slot at this position.
std::string slot_label(const Hardware& hardware, int position) {
  const auto slots = hardware.pcie_slots();
  const auto slot = std::ranges::find(slots, position, &PcieSlot::position);
  if (slot == slots.end()) return "";
  if (!slot->lanes) return "x?";
  return fmt::format("x{}", *slot->lanes);
}

/// Empty if no card covers this position.
std::optional<std::string> draw_card_at(const SlotLayout& layout, int position) {
  for (size_t i = 0; i < layout.cards.size(); ++i) {
    const int offset = position - layout.cards[i].slot.position.value_or(0);
    if (offset == 0) return fmt::format("|===== card {} =====|", i + 1);
    if (offset > 0 && offset < layout.cards[i].thickness) return fmt::format("|{:18}|", "");
  }
  return std::nullopt;
}

}  // namespace

int thickness_of(const Part& card) { return static_cast<int>(std::ceil(card.slots.value_or(1))); }

int slots_from_bifurcation(const Hardware& hardware) {
  if (hardware.spec_of(Kind::motherboard, &Part::bifurcation) == false) return 0;
  return hardware.known_total(Kind::other, &Part::extra_slots);
}

bool has_too_few_slots(const Hardware& hardware) {
  const int beyond_the_board = hardware.count(Kind::gpu) - static_cast<int>(hardware.pcie_slots().size());
  return !hardware.pcie_slots().empty() && beyond_the_board > 0 && beyond_the_board > slots_from_bifurcation(hardware);
}

bool can_lay_out(const Hardware& hardware) {
  const auto slots = hardware.pcie_slots();
  if (slots.empty() || hardware.has_case(CaseStyle::open_frame) || !hardware.total(Kind::gpu, &Part::slots))
    return false;
  return std::ranges::all_of(slots, [](const PcieSlot& slot) { return slot.position.has_value(); });
}

std::optional<SlotLayout> lay_out(const Hardware& hardware) {
  if (!can_lay_out(hardware) || has_too_few_slots(hardware)) return std::nullopt;
  std::vector<CardPosition> cards = unplaced_cards(hardware);
  // If no layout fits the case, the caller is given the one that comes nearest.
  std::optional<SlotLayout> shortest;
  // Cards of mixed thickness may fit in only one order.
  constexpr int kMaxOrders = 5040;
  for (const int min_lanes : {8, 1}) {
    int orders = 0;
    do {
      std::optional<SlotLayout> layout = place(cards, hardware, min_lanes);
      if (!layout) continue;
      if (fits_case(hardware, *layout)) return layout;
      keep_shorter(shortest, std::move(*layout));
    } while (std::ranges::next_permutation(cards, {}, &CardPosition::thickness).found && ++orders < kMaxOrders);
  }
  return shortest;
}

int best_gap(Hardware hardware) {
  if (hardware.count(Kind::gpu) < 2) return 0;
  if (hardware.has_case(CaseStyle::open_frame)) return 2;
  hardware.free_slots_between = 1;
  const auto spaced = lay_out(hardware);
  if (!spaced || !fits_case(hardware, *spaced) || narrowest_slot(hardware).value_or(16) < 8) return 0;
  return 1;
}

std::optional<int> narrowest_slot(const Hardware& hardware) {
  const auto cards = static_cast<size_t>(hardware.count(Kind::gpu));
  if (cards == 0 || hardware.pcie_slots().empty() || has_too_few_slots(hardware)) return std::nullopt;
  if (cards > hardware.pcie_slots().size()) return narrowest_with_split_slots(hardware);
  std::vector<std::optional<int>> lanes;
  if (const auto layout = lay_out(hardware)) {
    for (const CardPosition& card : layout->cards) lanes.push_back(card.slot.lanes);
  } else {
    for (const PcieSlot& slot : hardware.pcie_slots()) lanes.push_back(slot.lanes);
  }
  std::ranges::sort(lanes, std::greater());
  return lanes[cards - 1];
}

std::vector<std::string> draw_layout(const Hardware& hardware, const SlotLayout& layout) {
  const auto case_slots = static_cast<int>(hardware.spec_of(Kind::computer_case, &Part::slots).value_or(0));
  const int last_position =
      std::max({case_slots, layout.case_slots_needed(), hardware.pcie_slots().back().position.value_or(0)});
  std::vector<std::string> lines;
  for (int position = 1; position <= last_position; ++position) {
    const std::optional<std::string> card = draw_card_at(layout, position);
    std::string line = fmt::format("{:2} {:>3}  {}", position, slot_label(hardware, position), card.value_or("."));
    if (card && case_slots > 0 && position > case_slots) line += "  past the case's last slot";
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace planner
