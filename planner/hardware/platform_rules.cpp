// Whether the CPU, motherboard and RAM are compatible.

#include <algorithm>

#include "planner/hardware/host_memory.h"
#include "planner/hardware/rules.h"

namespace planner {
namespace {

/// Some boards accept only certain product lines, such as Threadripper PRO.
void check_cpu_line(const Hardware& hardware, const Part& board, RuleResult& result) {
  if (board.lines.empty()) return;
  const auto& line = result.require(hardware, Kind::cpu, &Part::line, "line");
  if (!line || lists_standard(board.lines, *line)) return;
  result.fail("socket_mismatch",
              result.format("The socket fits, but the {} runs only {} CPUs.", board.name, board.lines.front()),
              "Change the CPU or the motherboard.");
}

void check_cpu_socket(const Hardware& hardware, const OperatingConditions& /*conditions*/, RuleResult& result) {
  const auto& cpu_socket = result.require(hardware, Kind::cpu, &Part::socket, "socket");
  const auto& board_socket = result.require(hardware, Kind::motherboard, &Part::socket, "socket");
  if (!cpu_socket || !board_socket) return;
  if (!same_standard(*cpu_socket, *board_socket)) {
    return result.fail(
        "socket_mismatch",
        result.format("The CPU is for socket {}, and the motherboard has {}.", *cpu_socket, *board_socket),
        "Change one of them, so that the sockets match.");
  }
  const Part& board = *hardware.one(Kind::motherboard);
  check_cpu_line(hardware, board, result);

  const int cpus = hardware.count(Kind::cpu);
  if (board.cpu_sockets && cpus > *board.cpu_sockets) {
    result.fail("socket_mismatch",
                result.format("There are {} CPUs, and the motherboard takes {}.", cpus, *board.cpu_sockets),
                "Use fewer CPUs.");
  }
  const double cpu_watts = hardware.spec_of(Kind::cpu, &Part::watts).value_or(0);
  if (board.max_cpu_watts && cpu_watts > *board.max_cpu_watts) {
    result.fail("socket_mismatch",
                result.format("The CPU draws {:.0f} W, and the motherboard supplies {:.0f} W.", cpu_watts,
                              *board.max_cpu_watts),
                "Change the CPU or the motherboard.");
  }
}

/// The motherboard if it gives its RAM type, else the CPU if that does, else null.
const Part* part_that_sets_ram_type(const Hardware& hardware) {
  for (const Kind kind : {Kind::motherboard, Kind::cpu}) {
    const Part* part = hardware.one(kind);
    if (part != nullptr && part->ram_type) return part;
  }
  return nullptr;
}

void check_ram_kit(const Hardware& hardware, const Part& ram, const Part& platform, RuleResult& result) {
  if (!ram.ram_type) return result.missing(hardware, Kind::ram, "ram_type");
  if (!same_standard(*ram.ram_type, *platform.ram_type)) {
    return result.fail("ram_type_mismatch",
                       result.format("The RAM is {}, and the {} takes {}.", *ram.ram_type, title_of(platform.kind),
                                     *platform.ram_type),
                       result.format("Use {} modules.", *platform.ram_type));
  }
  if (platform.registered == true && !ram.registered) return result.missing(hardware, Kind::ram, "registered");
  if (!platform.registered || !ram.registered || platform.registered == ram.registered) return;
  const char* wanted = *platform.registered ? "registered modules (RDIMMs)" : "unbuffered desktop modules";
  result.fail("ram_type_mismatch",
              result.format("The motherboard takes only {}, and the RAM is of the other kind.", wanted),
              result.format("Use {}.", wanted));
}

void check_ram_type(const Hardware& hardware, const OperatingConditions& /*conditions*/, RuleResult& result) {
  const Part* platform = part_that_sets_ram_type(hardware);
  if (platform == nullptr) return result.missing(hardware, Kind::motherboard, "ram_type");
  if (hardware[Kind::ram].empty()) return result.missing(hardware, Kind::ram, "ram_type");
  for (const Item& ram : hardware[Kind::ram]) check_ram_kit(hardware, *ram.part, *platform, result);
}

/// The RAM that a board takes even if its limit is unknown: 512 GB for a server board, and otherwise 16 GB a slot.
double safe_ram_gb(const Part& board) {
  if (board.registered == true) return 512;
  return 16.0 * board.ram_slots.value_or(2);
}

void check_ram_maximum(const Hardware& hardware, double total_gb, RuleResult& result) {
  for (const Kind kind : {Kind::motherboard, Kind::cpu}) {
    const auto max_gb = hardware.spec_of(kind, &Part::max_ram_gb);
    if (!max_gb || total_gb <= *max_gb) continue;
    // Firmware updates have doubled the maximum of many boards since they were listed.
    if (hardware.one(kind)->unverified && total_gb <= 2 * *max_gb && hardware.one(kind)->ram_type == "DDR5") {
      result.unknown("the motherboard's maximum RAM",
                     result.format("the {} is listed with at most {:.0f} GB of RAM, which its firmware may have raised",
                                   title_of(kind), *max_gb),
                     "Check the maker's page, and give \"max_ram_gb\" for the part.");
      continue;
    }
    result.fail("ram_too_large",
                result.format("The {} takes at most {:.0f} GB of RAM, and the build has {:.0f} GB.", title_of(kind),
                              *max_gb, total_gb),
                "Use less RAM, or a workstation platform.");
  }
  const Part* board = hardware.one(Kind::motherboard);
  if (board != nullptr && !board->max_ram_gb && total_gb > safe_ram_gb(*board))
    result.missing(hardware, Kind::motherboard, "max_ram_gb");
}

void check_ram_channels(const Hardware& hardware, int modules, RuleResult& result) {
  const Part& ram = *hardware.one(Kind::ram);
  // RAM that the user owns is often listed by its total size, so its number of modules is unknown.
  if (ram.owned && !ram.modules) return;
  const int channels = hardware.spec_of(Kind::cpu, &Part::channels).value_or(0);
  if (modules >= std::min(channels, 4)) return;
  result.note(
      "ram_channels",
      result.format("The RAM fills {} of the CPU's {} memory channels, which slows data loading.", modules, channels),
      "Use more, smaller modules.");
}

void check_ram_capacity(const Hardware& hardware, const OperatingConditions& conditions, RuleResult& result) {
  const auto total_gb = hardware.total(Kind::ram, &Part::gb);
  if (!total_gb) return result.missing(hardware, Kind::ram, "gb");
  int modules = 0;
  for (const Item& ram : hardware[Kind::ram]) modules += ram->modules.value_or(1) * ram.count;
  const auto& slots = result.require(hardware, Kind::motherboard, &Part::ram_slots, "ram_slots");
  if (slots && modules > *slots) {
    result.fail("ram_slots_insufficient", result.format("There are {} RAM modules for {} slots.", modules, *slots),
                "Use fewer, larger modules.");
  }
  check_ram_maximum(hardware, *total_gb, result);
  check_ram_channels(hardware, modules, result);
  if (conditions.ram_speed) check_ram_speed(hardware, *conditions.ram_speed, result);
}

}  // namespace

std::vector<Rule> platform_rules() {
  using enum Kind;
  return {{"CPU socket", {cpu, motherboard}, check_cpu_socket},
          {"RAM type", {ram, motherboard, cpu}, check_ram_type},
          {"RAM slots and maximum", {ram, motherboard, cpu}, check_ram_capacity}};
}

}  // namespace planner
