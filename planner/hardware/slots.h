#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/hardware/build.h"

namespace planner {

/// A card in a motherboard slot.
struct CardPosition {
  PcieSlot slot;
  /// Case slots that it covers.
  int thickness = 0;
};

/// Where the cards sit, from the CPU's side down.
struct SlotLayout {
  std::vector<CardPosition> cards;

  int case_slots_needed() const { return cards.back().slot.position.value_or(0) + cards.back().thickness - 1; }
};

/// The case slots that a card covers. One of unknown thickness counts as a single slot.
int thickness_of(const Part& card);

/// The slots that bifurcation cards add, unless the board is known not to split its slots.
int slots_from_bifurcation(const Hardware& hardware);

/// Whether the motherboard is known to have fewer slots than there are cards.
bool has_too_few_slots(const Hardware& hardware);

/// Whether the board's slot positions and every card's thickness are known.
bool can_lay_out(const Hardware& hardware);

/// Places the cards with `free_slots_between` them. Prefers slots with eight lanes or more, if that fits the case.
/// Empty if the board has no room, or if `can_lay_out` is false.
std::optional<SlotLayout> lay_out(const Hardware& hardware);

/// How many free slots to leave between the cards for cooling, if the board and case allow it without losing lanes.
int best_gap(Hardware hardware);

/// The fewest lanes that any card gets. If the slot positions are unknown, assumes that the widest slots can be used.
std::optional<int> narrowest_slot(const Hardware& hardware);

/// A text diagram, with one line for each case slot.
std::vector<std::string> draw_layout(const Hardware& hardware, const SlotLayout& layout);

}  // namespace planner
