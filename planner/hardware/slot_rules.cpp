// Whether the cards fit in the motherboard's slots.

#include <algorithm>

#include "planner/hardware/rules.h"
#include "planner/hardware/slots.h"

namespace planner {
namespace {

/// Slot positions on an ATX, E-ATX, CEB or EEB board.
constexpr int kBoardPositions = 7;

void check_slot_positions(const Hardware& hardware, RuleResult& result) {
  const auto layout = lay_out(hardware);
  if (!layout) {
    const char* gaps = hardware.free_slots_between > 0 ? " with gaps between them" : "";
    return result.fail(
        "slots_insufficient",
        result.format("The cards cover one another's slots: the {} has no room for {} cards this thick{}.",
                      hardware.one(Kind::motherboard)->name, hardware.count(Kind::gpu), gaps),
        "Use two-slot blower or water-cooled cards, a board with wider spacing, or risers in an open frame.");
  }
  const int needed = layout->case_slots_needed();
  const auto& case_slots = result.require(hardware, Kind::computer_case, &Part::slots, "slots");
  if (!case_slots || needed <= *case_slots) return;
  result.fail("slots_insufficient",
              result.format("The last card ends at slot {}, and the case has {:.0f}.", needed, *case_slots),
              result.format("Use a case with {} expansion slots or more.", needed));
}

/// The cards side by side, in case slots.
struct CardRow {
  /// Includes the gaps.
  int span = 0;
  int thickest = 1;
  int thinnest = 100;

  /// The last card may overhang the board, so the thickest one goes there.
  bool exceeds_any_board() const { return span - thickest >= kBoardPositions; }
};

CardRow card_row_of(const Hardware& hardware) {
  CardRow row{.span = (hardware.count(Kind::gpu) - 1) * hardware.free_slots_between};
  for (const Item& card : hardware[Kind::gpu]) {
    const int thickness = thickness_of(*card.part);
    row.span += thickness * card.count;
    row.thickest = std::max(row.thickest, thickness);
    row.thinnest = std::min(row.thinnest, thickness);
  }
  return row;
}

bool exceeds_board(const CardRow& row, int cards, const Part& board) {
  const bool too_many_dual_slot_cards = row.thinnest >= 2 && cards > board.max_dual_slot_gpus.value_or(cards);
  return row.exceeds_any_board() || too_many_dual_slot_cards;
}

void report_unknown_spacing(const Hardware& hardware, RuleResult& result) {
  if (!hardware.total(Kind::gpu, &Part::slots)) return result.missing(hardware, Kind::gpu, "slots");
  if (hardware.pcie_slots().empty()) return result.missing(hardware, Kind::motherboard, "pcie_slots");
  if (hardware.count(Kind::gpu) > 1) {
    result.unknown("the motherboard's slot spacing",
                   result.format("the spacing of the motherboard's slots is not known"),
                   "Check in its manual that the cards fit side by side.");
  }
  result.require(hardware, Kind::computer_case, &Part::slots, "slots");
}

/// Without slot positions, the rule can fail only cards that are too thick for the case or for any spacing.
void check_total_thickness(const Hardware& hardware, RuleResult& result) {
  const char* remedy = "Use thinner cards, a larger case and board, or risers in an open frame.";
  const CardRow row = card_row_of(hardware);
  const auto case_slots = hardware.spec_of(Kind::computer_case, &Part::slots);
  if (case_slots && row.span > *case_slots) {
    return result.fail("slots_insufficient",
                       result.format("The cards take {} slots, and the case has {:.0f}.", row.span, *case_slots),
                       remedy);
  }
  const Part* board = hardware.one(Kind::motherboard);
  if (board != nullptr && exceeds_board(row, hardware.count(Kind::gpu), *board)) {
    return result.fail(
        "slots_insufficient",
        result.format("The cards take {} slots, and block the motherboard's slots before all are seated.", row.span),
        remedy);
  }
  if (row.exceeds_any_board()) {
    result.warn("slots_insufficient",
                result.format("The cards take {} slots side by side, which no ordinary board spans.", row.span),
                remedy);
  }
  report_unknown_spacing(hardware, result);
}

int riser_count(const Hardware& hardware) {
  int risers = 0;
  for (const Item& extra : hardware[Kind::other]) {
    if (extra->riser) risers += extra.count;
  }
  return risers;
}

/// With risers the cards' thickness does not matter, but the cables are a risk.
void check_risers(const Hardware& hardware, const OperatingConditions& conditions, RuleResult& result) {
  if (hardware.pcie_slots().empty()) result.missing(hardware, Kind::motherboard, "pcie_slots");
  const int cards = hardware.count(Kind::gpu);
  const int risers = riser_count(hardware);
  if (risers < cards && hardware.has_case(CaseStyle::open_frame)) {
    result.warn(
        "slots_insufficient",
        result.format("The open frame needs a riser for each of the {} cards, and the list has {}.", cards, risers),
        "Add PCIe x16 riser cables.");
  }
  const char* remedy = "Run `gpubench pcie` while they can still be returned.";
  if (conditions.accepts_risers)
    return result.note("risers", result.format("Riser cables do not always hold the full link speed."), remedy);
  result.unknown("a test of the risers",
                 result.format("riser cables may not reach, or may not hold the full link speed"), remedy);
}

/// The first GPU that is not a PCIe card, such as an SXM module, or null.
const Part* find_non_pcie_gpu(const Hardware& hardware) {
  for (const Item& card : hardware[Kind::gpu]) {
    if (card->spec != nullptr && card->spec->form != reports::GpuForm::card) return card.part;
  }
  return nullptr;
}

void check_card_slots(const Hardware& hardware, const OperatingConditions& conditions, RuleResult& result) {
  const int cards = hardware.count(Kind::gpu);
  if (cards == 0) return;
  if (const Part* gpu = find_non_pcie_gpu(hardware)) {
    return result.fail("slots_insufficient",
                       result.format("The {} is not a PCIe card, and comes only in a complete machine.", gpu->name),
                       "Ask a vendor for that machine, or choose a PCIe card.");
  }
  if (has_too_few_slots(hardware)) {
    return result.fail(
        "slots_insufficient",
        result.format("The motherboard has slots for {} of the {} cards.", hardware.pcie_slots().size(), cards),
        "Use a workstation or server board with more x16 slots.");
  }
  const bool splits_a_slot = cards > std::ssize(hardware.pcie_slots()) && slots_from_bifurcation(hardware) > 0;
  if (splits_a_slot && !result.require(hardware, Kind::motherboard, &Part::bifurcation, "bifurcation")) {
    result.warn("slots_insufficient",
                result.format("The cards outnumber the slots, and the motherboard is not known to split one."),
                "Check in its manual that its firmware offers PCIe bifurcation.");
  }
  if (splits_a_slot || riser_count(hardware) > 0 || hardware.has_case(CaseStyle::open_frame))
    return check_risers(hardware, conditions, result);
  if (can_lay_out(hardware)) return check_slot_positions(hardware, result);
  check_total_thickness(hardware, result);
}

}  // namespace

std::vector<Rule> slot_rules() {
  using enum Kind;
  return {{"card slots", {gpu, motherboard, computer_case, other}, check_card_slots}};
}

}  // namespace planner
