#include "planner/hardware/slots.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace planner {
namespace {

/// Taking the first slot that is free is the most compact placement for this order of cards.
std::optional<Layout> place(const std::vector<Placement>& cards, const Part& board, int gap, int least_lanes) {
  Layout layout{cards};
  auto slot = board.pcie_slots.begin();
  int first_free = 1;
  for (Placement& card : layout.cards) {
    slot = std::find_if(slot, board.pcie_slots.end(), [&](const PcieSlot& s) {
      return s.position >= first_free && s.needs_riser != true && s.lanes.value_or(16) >= least_lanes;
    });
    if (slot == board.pcie_slots.end()) return std::nullopt;
    card.slot = *slot;
    first_free = slot->position.value_or(0) + card.thickness + gap;
  }
  return layout;
}

bool fits_case(const Rig& rig, const Layout& layout) {
  const Part* enclosure = rig.one(Kind::computer_case);
  return enclosure == nullptr || layout.case_slots_needed() <= enclosure->slots.value_or(INFINITY);
}

}  // namespace

bool can_lay_out(const Rig& rig) {
  const Part* board = rig.one(Kind::motherboard);
  return board != nullptr && !board->pcie_slots.empty() && !rig.has_case(CaseStyle::open_frame) &&
         rig.total(Kind::gpu, &Part::slots) &&
         std::ranges::all_of(board->pcie_slots, [](const PcieSlot& slot) { return slot.position.has_value(); });
}

std::optional<Layout> lay_out(const Rig& rig) {
  if (!can_lay_out(rig)) return std::nullopt;
  const Part& board = *rig.one(Kind::motherboard);
  if (rig.count(Kind::gpu) > std::ssize(board.pcie_slots)) return std::nullopt;
  std::vector<Placement> cards;
  for (const Item& card : rig[Kind::gpu])
    cards.insert(cards.end(), static_cast<size_t>(card.count),
                 {card.part, {}, static_cast<int>(std::ceil(card->slots.value_or(1)))});
  if (rig[Kind::gpu].size() > 1) std::ranges::stable_sort(cards, {}, &Placement::thickness);
  std::optional<Layout> too_tall;
  // Cards of mixed thickness may fit in only one order.
  constexpr int kMaxOrders = 5040;
  for (const int least_lanes : {8, 1}) {
    int orders = 0;
    do {
      auto layout = place(cards, board, rig.free_slots_between, least_lanes);
      if (layout && fits_case(rig, *layout)) return layout;
      if (layout && (!too_tall || layout->case_slots_needed() < too_tall->case_slots_needed()))
        too_tall = std::move(layout);
    } while (std::ranges::next_permutation(cards, {}, &Placement::thickness).found && ++orders < kMaxOrders);
  }
  return too_tall;
}

int best_gap(Rig rig) {
  if (rig.count(Kind::gpu) < 2) return 0;
  if (rig.has_case(CaseStyle::open_frame)) return 2;
  rig.free_slots_between = 1;
  const auto spaced = lay_out(rig);
  if (!spaced || !fits_case(rig, *spaced)) return 0;
  return narrowest_slot(rig).value_or(16) >= 8 ? 1 : 0;
}

std::optional<int> narrowest_slot(const Rig& rig) {
  const Part* board = rig.one(Kind::motherboard);
  const auto cards = static_cast<size_t>(rig.count(Kind::gpu));
  if (board == nullptr || cards == 0 || cards > board->pcie_slots.size()) return std::nullopt;
  std::vector<std::optional<int>> lanes;
  if (const auto layout = lay_out(rig)) {
    for (const Placement& card : layout->cards) lanes.push_back(card.slot.lanes);
  } else {
    for (const PcieSlot& slot : board->pcie_slots) lanes.push_back(slot.lanes);
  }
  std::ranges::sort(lanes, std::greater());
  return lanes[cards - 1];
}

std::vector<std::string> draw_layout(const Rig& rig, const Layout& layout) {
  const Part& board = *rig.one(Kind::motherboard);
  const Part* enclosure = rig.one(Kind::computer_case);
  const int case_slots = enclosure != nullptr && enclosure->slots ? static_cast<int>(*enclosure->slots) : 0;
  std::vector<std::string> lines;
  for (int position = 1;
       position <= std::max({case_slots, layout.case_slots_needed(), board.pcie_slots.back().position.value_or(0)});
       ++position) {
    const auto slot = std::ranges::find(board.pcie_slots, position, &PcieSlot::position);
    const std::string wiring = slot == board.pcie_slots.end() ? ""
                               : slot->lanes                  ? fmt::format("x{}", *slot->lanes)
                                                              : "x?";
    std::string picture = ".";
    for (size_t i = 0; i < layout.cards.size(); ++i) {
      const int offset = position - layout.cards[i].slot.position.value_or(0);
      if (offset == 0) picture = fmt::format("|===== card {} =====|", i + 1);
      if (offset > 0 && offset < layout.cards[i].thickness) picture = fmt::format("|{:18}|", "");
    }
    lines.push_back(
        fmt::format("{:2} {:>3}  {}{}", position, wiring, picture,
                    case_slots > 0 && position > case_slots && picture != "." ? "  past the case's last slot" : ""));
  }
  return lines;
}

}  // namespace planner
