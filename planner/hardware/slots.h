#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/hardware/build.h"

namespace planner {

struct Placement {
  const Part* card = nullptr;
  PcieSlot slot;
  /// Case slots that it covers.
  int thickness = 0;
};

/// Where the cards sit, from the CPU's side down.
struct Layout {
  std::vector<Placement> cards;

  int case_slots_needed() const { return cards.back().slot.position.value_or(0) + cards.back().thickness - 1; }
};

/// Whether the board's slot positions and every card's thickness are known.
bool can_lay_out(const Rig& rig);

/// Places the cards with the rig's gap between them, in slots of eight lanes or more if that can be done in the case.
/// Nothing if the board has no room, or if `can_lay_out` is false.
std::optional<Layout> lay_out(const Rig& rig);

/// The gap that the board and case allow at no cost in lanes, up to the one slot that matters for cooling.
int best_gap(Rig rig);

/// The lanes of the narrowest slot that a card gets, at best if positions are unknown.
std::optional<int> narrowest_slot(const Rig& rig);

/// One line for each case slot.
std::vector<std::string> draw_layout(const Rig& rig, const Layout& layout);

}  // namespace planner
