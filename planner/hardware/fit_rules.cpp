#include <algorithm>
#include <cmath>

#include "planner/hardware/rules.h"
#include "planner/hardware/slots.h"

namespace planner {
namespace {

// Slot positions on an ATX, E-ATX, CEB or EEB board.
constexpr int kBoardPositions = 7;

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::any_of(names, [&](const std::string& listed) { return same_standard(listed, name); });
}

void judge_socket(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  const auto& of_cpu = verdict.need(rig, Kind::cpu, &Part::socket, "socket");
  const auto& of_board = verdict.need(rig, Kind::motherboard, &Part::socket, "socket");
  if (!of_cpu || !of_board) return;
  const Part& cpu = *rig.one(Kind::cpu);
  const Part& board = *rig.one(Kind::motherboard);
  if (!same_standard(*of_cpu, *of_board)) {
    return verdict.fail("socket_mismatch",
                        verdict.text("The CPU is for socket {}, and the motherboard has {}.", *of_cpu, *of_board),
                        "Change one of them, so that the sockets match.");
  }
  if (!board.lines.empty() && verdict.need(rig, Kind::cpu, &Part::line, "line") &&
      !lists(board.lines, cpu.line.value_or(""))) {
    verdict.fail("socket_mismatch",
                 verdict.text("The socket fits, but the {} runs only {} CPUs.", board.name, board.lines.front()),
                 "Change the CPU or the motherboard.");
  }
  if (board.cpu_sockets && rig.count(Kind::cpu) > board.cpu_sockets) {
    verdict.fail(
        "socket_mismatch",
        verdict.text("There are {} CPUs, and the motherboard takes {}.", rig.count(Kind::cpu), *board.cpu_sockets),
        "Use fewer CPUs.");
  }
  if (board.max_cpu_watts && cpu.watts > board.max_cpu_watts) {
    verdict.fail("socket_mismatch",
                 verdict.text("The CPU draws {:.0f} W, and the motherboard supplies {:.0f} W.", cpu.watts.value_or(0),
                              *board.max_cpu_watts),
                 "Change the CPU or the motherboard.");
  }
}

void judge_ram_type(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  const Part* board = rig.one(Kind::motherboard);
  const Part* taker = board != nullptr && board->ram_type ? board : rig.one(Kind::cpu);
  if (taker == nullptr || !taker->ram_type) return verdict.lacks(rig, Kind::motherboard, "ram_type");
  if (rig[Kind::ram].empty()) return verdict.lacks(rig, Kind::ram, "ram_type");
  for (const Item& ram : rig[Kind::ram]) {
    if (!ram->ram_type) {
      verdict.lacks(rig, Kind::ram, "ram_type");
    } else if (!same_standard(*ram->ram_type, *taker->ram_type)) {
      verdict.fail(
          "ram_type_mismatch",
          verdict.text("The RAM is {}, and the {} takes {}.", *ram->ram_type, title_of(taker->kind), *taker->ram_type),
          verdict.text("Use {} modules.", *taker->ram_type));
    } else if (taker->registered == true && !ram->registered) {
      verdict.lacks(rig, Kind::ram, "registered");
    } else if (taker->registered && ram->registered && taker->registered != ram->registered) {
      const char* wanted = *taker->registered ? "registered modules (RDIMMs)" : "unbuffered desktop modules";
      verdict.fail("ram_type_mismatch",
                   verdict.text("The motherboard takes only {}, and the RAM is of the other kind.", wanted),
                   verdict.text("Use {}.", wanted));
    }
  }
}

void judge_ram_room(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  const auto total = rig.total(Kind::ram, &Part::gb);
  if (!total) return verdict.lacks(rig, Kind::ram, "gb");
  int modules = 0;
  for (const Item& ram : rig[Kind::ram]) modules += ram->modules.value_or(1) * ram.count;
  const auto& slots = verdict.need(rig, Kind::motherboard, &Part::ram_slots, "ram_slots");
  if (slots && modules > *slots) {
    verdict.fail("ram_slots_insufficient", verdict.text("There are {} RAM modules for {} slots.", modules, *slots),
                 "Use fewer, larger modules.");
  }
  for (const Kind kind : {Kind::motherboard, Kind::cpu}) {
    const Part* part = rig.one(kind);
    if (part == nullptr || *total <= part->max_ram_gb.value_or(INFINITY)) continue;
    verdict.fail("ram_too_large",
                 verdict.text("The {} takes at most {:.0f} GB of RAM, and the build has {:.0f} GB.", title_of(kind),
                              part->max_ram_gb.value_or(0), *total),
                 "Use less RAM, or a workstation platform.");
  }
  // Server boards take terabytes and any other 16 GB a slot, so an unknown limit matters only beyond that.
  constexpr double kSurelyFits = 512;
  const Part* board = rig.one(Kind::motherboard);
  if (board != nullptr && !board->max_ram_gb &&
      *total > (board->registered == true ? kSurelyFits : 16.0 * slots.value_or(2)))
    verdict.lacks(rig, Kind::motherboard, "max_ram_gb");
  const int channels = rig.one(Kind::cpu) == nullptr ? 0 : rig.one(Kind::cpu)->channels.value_or(0);
  const bool modules_known = rig.one(Kind::ram)->modules || !rig.one(Kind::ram)->owned;
  if (modules_known && modules < std::min(channels, 4)) {
    verdict.note(
        "ram_channels",
        verdict.text("The RAM fills {} of the CPU's {} memory channels, which slows data loading.", modules, channels),
        "Use more, smaller modules.");
  }
}

void judge_slots_by_position(const Rig& rig, Verdict& verdict) {
  const auto layout = lay_out(rig);
  if (!layout) {
    return verdict.fail(
        "slots_insufficient",
        verdict.text("The cards cover one another's slots: the {} has no room for {} cards this thick{}.",
                     rig.one(Kind::motherboard)->name, rig.count(Kind::gpu),
                     rig.free_slots_between > 0 ? " with gaps between them" : ""),
        "Use two-slot blower or water-cooled cards, a board with wider spacing, or risers in an open frame.");
  }
  const auto& case_slots = verdict.need(rig, Kind::computer_case, &Part::slots, "slots");
  if (case_slots && layout->case_slots_needed() > *case_slots) {
    verdict.fail("slots_insufficient",
                 verdict.text("The last card ends at slot {}, and the case has {:.0f}.", layout->case_slots_needed(),
                              *case_slots),
                 verdict.text("Use a case with {} expansion slots or more.", layout->case_slots_needed()));
  }
}

/// Without slot positions, only what cannot fit on any board or in this case is certain.
void judge_slots_by_thickness(const Rig& rig, Verdict& verdict) {
  const int cards = rig.count(Kind::gpu);
  const Part* board = rig.one(Kind::motherboard);
  const Part* enclosure = rig.one(Kind::computer_case);
  int span = (cards - 1) * rig.free_slots_between;
  int thickest = 1;
  int thinnest = 100;
  for (const Item& card : rig[Kind::gpu]) {
    const auto thickness = static_cast<int>(std::ceil(card->slots.value_or(1)));
    span += thickness * card.count;
    thickest = std::max(thickest, thickness);
    thinnest = std::min(thinnest, thickness);
  }
  const char* remedy = "Use thinner cards, a larger case and board, or risers in an open frame.";
  if (enclosure != nullptr && enclosure->slots && span > *enclosure->slots) {
    return verdict.fail("slots_insufficient",
                        verdict.text("The cards take {} slots, and the case has {:.0f}.", span, *enclosure->slots),
                        remedy);
  }
  if (board != nullptr &&
      (span - thickest >= kBoardPositions || (thinnest >= 2 && cards > board->max_dual_slot_gpus.value_or(cards)))) {
    return verdict.fail(
        "slots_insufficient",
        verdict.text("The cards take {} slots, and cover the motherboard's before all are seated.", span), remedy);
  }
  if (span - thickest >= kBoardPositions) {
    verdict.warn("slots_insufficient",
                 verdict.text("The cards take {} slots side by side, which no ordinary board spans.", span), remedy);
  }
  if (!rig.total(Kind::gpu, &Part::slots)) return verdict.lacks(rig, Kind::gpu, "slots");
  if (board == nullptr || board->pcie_slots.empty()) return verdict.lacks(rig, Kind::motherboard, "pcie_slots");
  if (cards > 1)
    verdict.unknown(verdict.text("the spacing of the motherboard's slots is not known"),
                    "Check in its manual that the cards fit side by side.");
  verdict.need(rig, Kind::computer_case, &Part::slots, "slots");
}

void judge_slots(const Rig& rig, const Conditions& conditions, Verdict& verdict) {
  const int cards = rig.count(Kind::gpu);
  for (const Item& card : rig[Kind::gpu]) {
    if (card->spec == nullptr || card->spec->form == reports::GpuForm::card) continue;
    return verdict.fail("slots_insufficient",
                        verdict.text("The {} is not a PCIe card, and comes only in a complete machine.", card->name),
                        "Ask a vendor for that machine, or choose a PCIe card.");
  }
  const Part* board = rig.one(Kind::motherboard);
  if (board != nullptr && !board->pcie_slots.empty() && cards > std::ssize(board->pcie_slots)) {
    return verdict.fail(
        "slots_insufficient",
        verdict.text("The motherboard has slots for {} of the {} cards.", board->pcie_slots.size(), cards),
        "Use a workstation or server board with more x16 slots.");
  }
  if (cards == 0) return;
  int risers = 0;
  for (const Item& extra : rig[Kind::other]) risers += extra->riser ? extra.count : 0;
  if (risers > 0 || rig.has_case(CaseStyle::open_frame)) {
    if (board == nullptr || board->pcie_slots.empty()) verdict.lacks(rig, Kind::motherboard, "pcie_slots");
    if (risers < cards && rig.has_case(CaseStyle::open_frame)) {
      verdict.warn(
          "slots_insufficient",
          verdict.text("The open frame needs a riser for each of the {} cards, and the list has {}.", cards, risers),
          "Add PCIe x16 riser cables.");
    }
    const char* remedy = "Run `gpubench pcie` while they can still be returned.";
    if (conditions.accepts_risers)
      return verdict.note("risers", verdict.text("Riser cables do not always hold the full link speed."), remedy);
    return verdict.unknown(verdict.text("riser cables may not reach, or may not hold the full link speed"), remedy);
  }
  can_lay_out(rig) ? judge_slots_by_position(rig, verdict) : judge_slots_by_thickness(rig, verdict);
}

struct Clearance {
  Kind kind;
  std::optional<double> Part::* size;
  const char* size_key;
  std::optional<double> Part::* room;
  const char* room_key;
  const char* code;
};

void judge_clearance(const Rig& rig, const Clearance& clearance, Verdict& verdict) {
  if (rig.has_case(CaseStyle::open_frame)) return;
  if (rig[clearance.kind].empty() && clearance.kind != Kind::gpu)
    verdict.lacks(rig, clearance.kind, clearance.size_key);
  for (const Item& item : rig[clearance.kind]) {
    // A liquid cooler's pump is low; its radiator is judged apart.
    if (clearance.kind == Kind::cooler && item->radiator_mm) continue;
    const auto& size = item.part->*clearance.size;
    const auto& room = verdict.need(rig, Kind::computer_case, clearance.room, clearance.room_key);
    if (!size) verdict.lacks(rig, clearance.kind, clearance.size_key);
    if (!size || !room || *size <= *room) continue;
    verdict.fail(clearance.code,
                 verdict.text("The {} measures {:.0f} mm, and the case has room for {:.0f} mm.",
                              title_of(clearance.kind), *size, *room),
                 "Use a smaller one, or a larger case.");
  }
}

void judge_card_length(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  judge_clearance(
      rig, {Kind::gpu, &Part::length_mm, "length_mm", &Part::max_gpu_length_mm, "max_gpu_length_mm", "gpu_too_long"},
      verdict);
}

void judge_psu_room(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  judge_clearance(
      rig, {Kind::psu, &Part::length_mm, "length_mm", &Part::max_psu_length_mm, "max_psu_length_mm", "psu_too_long"},
      verdict);
  const int units = rig.count(Kind::psu);
  if (units < 2) return;
  const auto& bays = verdict.need(rig, Kind::computer_case, &Part::psu_bays, "psu_bays");
  if (bays && units > *bays) {
    return verdict.fail("psu_bays_insufficient",
                        verdict.text("There are {} PSUs, and the case has room for {}.", units, *bays),
                        "Use a case with more PSU bays, or an open frame.");
  }
  verdict.note("psu_several", verdict.text("The {} PSUs must start together.", units),
               "Link them with a sync cable, and feed all the plugs of one card from one PSU.");
}

void judge_form_factor(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  const auto& form = verdict.need(rig, Kind::motherboard, &Part::form_factor, "form_factor");
  const Part* enclosure = rig.one(Kind::computer_case);
  if (enclosure == nullptr || enclosure->form_factors.empty())
    return verdict.lacks(rig, Kind::computer_case, "form_factors");
  if (!form || lists(enclosure->form_factors, *form)) return;
  // Imported lists leave out the large sizes.
  if (enclosure->unverified && lists({"E-ATX", "CEB", "EEB"}, *form)) {
    return verdict.unknown(verdict.text("the case's imported list of board sizes lacks {}, as many wrongly do", *form),
                           "Check the case's manual.");
  }
  verdict.fail("form_factor_mismatch", verdict.text("The case does not take a board of size {}.", *form),
               "Use a case that lists that size.");
}

void judge_cpu_cooler(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  judge_clearance(rig,
                  {Kind::cooler, &Part::height_mm, "height_mm", &Part::max_cooler_height_mm, "max_cooler_height_mm",
                   "cooler_too_tall"},
                  verdict);
  const auto& socket = verdict.need(rig, Kind::cpu, &Part::socket, "socket");
  const Part* cooler = rig.one(Kind::cooler);
  if (cooler == nullptr || cooler->sockets.empty()) return verdict.lacks(rig, Kind::cooler, "sockets");
  if (socket && !lists(cooler->sockets, *socket)) {
    verdict.fail("socket_mismatch", verdict.text("The CPU cooler has no mount for socket {}.", *socket),
                 "Use a cooler made for that socket.");
  }
}

void judge_radiators(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  int radiators = 0;
  double largest = 0;
  for (const Kind kind : {Kind::gpu, Kind::cooler}) {
    for (const Item& item : rig[kind]) {
      radiators += item->radiator_mm ? item.count : 0;
      largest = std::max(largest, item->radiator_mm.value_or(0));
    }
  }
  if (rig.has_case(CaseStyle::open_frame)) return;
  for (const Item& card : rig[Kind::gpu]) {
    if (card->cooler == Cooler::water && !card->radiator_mm) verdict.lacks(rig, Kind::gpu, "radiator_mm");
  }
  if (radiators == 0) return;
  const auto& room = verdict.need(rig, Kind::computer_case, &Part::radiator_mm, "radiator_mm");
  if (room && largest > *room)
    verdict.fail("radiator_room",
                 verdict.text("A radiator measures {:.0f} mm, and the case takes {:.0f} mm.", largest, *room),
                 "Use a smaller radiator, or a larger case.");
  const auto& mounts = verdict.need(rig, Kind::computer_case, &Part::radiators, "radiators");
  if (mounts && radiators > *mounts) {
    verdict.fail("radiator_room",
                 verdict.text("There are {} radiators, and the case has room for {}.", radiators, *mounts),
                 "Use a larger case, or an air cooler for the CPU.");
  }
}

}  // namespace

std::vector<Rule> fit_rules() {
  using enum Kind;
  return {{"CPU socket", {cpu, motherboard}, judge_socket},
          {"RAM type", {ram, motherboard, cpu}, judge_ram_type},
          {"RAM slots and maximum", {ram, motherboard, cpu}, judge_ram_room},
          {"card slots", {gpu, motherboard, computer_case, other}, judge_slots},
          {"card length", {gpu, computer_case}, judge_card_length},
          {"board size", {motherboard, computer_case}, judge_form_factor},
          {"CPU cooler", {cooler, cpu, computer_case}, judge_cpu_cooler},
          {"radiator room", {gpu, cooler, computer_case}, judge_radiators},
          {"PSU room", {psu, computer_case}, judge_psu_room}};
}

}  // namespace planner
