// Whether there is enough VRAM, RAM, CPU, PCIe bandwidth and cooling.

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/hardware/cooling.h"
#include "planner/hardware/machine_model.h"
#include "planner/hardware/rules.h"
#include "planner/hardware/slots.h"
#include "planner/workload/estimate.h"
#include "reports/support/units.h"

namespace planner {
namespace {

void check_vram(const Hardware& hardware, const OperatingConditions& conditions, RuleResult& result) {
  if (hardware[Kind::gpu].empty()) return;
  const char* remedy = "Choose a card with more VRAM.";
  const Part* smallest = hardware.one(Kind::gpu);
  for (const Item& card : hardware[Kind::gpu]) {
    if (!card->gb) return result.missing(hardware, Kind::gpu, "gb");
    if (card->gb < smallest->gb) smallest = card.part;
    if (card->gb < conditions.min_vram_gb) {
      result.fail("vram_insufficient",
                  result.format("The {} has {:g} GB of VRAM, and the workload needs {:g} GB on each card.", card->name,
                                *card->gb, *conditions.min_vram_gb),
                  remedy);
    }
  }
  const MemoryFit fit = memory_fit(hardware, conditions.workload);
  if (fit.fits != false) return;
  std::string message;
  if (result.wants_messages()) message = describe_vram_shortfall(fit, *smallest);
  result.fail("vram_insufficient", std::move(message), remedy);
}

void check_ram_size(const Hardware& hardware, const OperatingConditions& conditions, RuleResult& result) {
  const auto total_gb = hardware.total(Kind::ram, &Part::gb);
  if (!total_gb) return result.missing(hardware, Kind::ram, "gb");
  const RamAdvice advice = ram_advice(hardware, conditions);
  if (*total_gb >= advice.recommended_gb) return;
  const std::string remedy = result.format("Install {:g} GB.", advice.recommended_gb);
  if (*total_gb < advice.minimum_gb) {
    return result.fail(
        "ram_too_small",
        result.format("{:g} GB of RAM is less than the {:g} GB {}.", *total_gb, advice.minimum_gb, advice.why_minimum),
        remedy);
  }
  result.note("ram_below_advice",
              result.format("{:g} GB of RAM meets the minimum, but is tight with a data loader or a model shard for "
                            "every card.",
                            *total_gb),
              remedy);
}

void check_cpu_cores(const Hardware& hardware, const OperatingConditions& conditions, RuleResult& result) {
  const auto cores = hardware.total(Kind::cpu, &Part::cores);
  if (!cores) return result.missing(hardware, Kind::cpu, "cores");
  const int needed = cores_needed(hardware, conditions);
  if (*cores >= needed) return;
  const char* alternative = conditions.workload.preprocessing ? ", or preprocess before training (--preprocessed)" : "";
  result.warn("cpu_cores",
              result.format("{} cores will leave {} cards waiting for data.", *cores, hardware.count(Kind::gpu)),
              result.format("Use a CPU with {} cores or more{}.", needed, alternative));
}

void report_unknown_lanes(const Hardware& hardware, bool knows_cpu_lanes, bool knows_slot_lanes, RuleResult& result) {
  // Every CPU has enough lanes for one card, and a board gives them to its first slot.
  const bool has_one_card = hardware.count(Kind::gpu) == 1;
  if (has_one_card && !hardware.pcie_slots().empty()) return;
  if (!knows_cpu_lanes && !has_one_card) result.missing(hardware, Kind::cpu, "lanes");
  // The rule "card slots" reports a board with too few slots.
  if (!knows_slot_lanes && !has_too_few_slots(hardware))
    result.missing(hardware, Kind::motherboard, "pcie_slots with lanes");
}

void check_pcie_lanes(const Hardware& hardware, const OperatingConditions& /*conditions*/, RuleResult& result) {
  const int cards = hardware.count(Kind::gpu);
  if (cards == 0) return;
  const auto per_card = static_cast<int>(constants().lanes_per_gpu);
  const char* remedy = "Use a workstation or server platform. Narrow links matter least when each card works alone.";
  const auto slot_lanes = narrowest_slot(hardware);
  if (slot_lanes && *slot_lanes < per_card) {
    return result.warn("pcie_lanes",
                       result.format("With every card seated, one gets only {} PCIe lanes, where {} are advised.",
                                     *slot_lanes, per_card),
                       remedy);
  }
  const auto cpu_lanes = hardware.total(Kind::cpu, &Part::lanes);
  if (cpu_lanes && *cpu_lanes < cards * per_card) {
    return result.warn(
        "pcie_lanes",
        result.format("The CPU has {} PCIe lanes, and {} cards should have {}.", *cpu_lanes, cards, cards * per_card),
        remedy);
  }
  report_unknown_lanes(hardware, cpu_lanes.has_value(), slot_lanes.has_value(), result);
}

std::string throttling_message(const Cooling& cooling, double room_c, const RuleResult& result) {
  const double max_percent = 100 * cooling.max_slowdown;
  if (cooling.measured)
    return result.format("The cards ran {:.0f}% slower at the end of the report's soak.", max_percent);
  const char* warm_room = room_c >= constants().warm_room_c ? ", and the room is warm" : "";
  return result.format("The cards are likely to run {:.0f} to {:.0f}% slower: {}{}.", 100 * cooling.min_slowdown,
                       max_percent, cooling.why, warm_room);
}

void check_cooling(const Hardware& hardware, const OperatingConditions& conditions, RuleResult& result) {
  for (const Item& card : hardware[Kind::gpu]) {
    if (!card->cooler && hardware.count(Kind::gpu) > 1) result.missing(hardware, Kind::gpu, "cooler");
    if (card->cooler != Cooler::passive || hardware.has_case(CaseStyle::server)) continue;
    return result.fail(
        "cooling_risk",
        result.format("The {} has no fan. Outside a server chassis it overheats within minutes.", card->name),
        "Choose a card with a fan, or list a case with \"style\": \"server\".");
  }
  const Cooling cooling = cooling_of(hardware, conditions);
  if (cooling.risk == CoolingRisk::low) return;
  const std::string message = throttling_message(cooling, conditions.room_c, result);
  if (cooling.risk == CoolingRisk::medium)
    return result.note("cooling_risk", message, "Give the cards fresh air with front fans. A power cap helps too.");
  result.warn("cooling_risk", message, "Use blowers, gaps, water or a power cap. A bigger case gains only 2 to 5 C.");
}

/// A RAM size, and the reason for it.
struct RamTarget {
  double gb = 0;
  const char* why = "";
};

RamTarget ram_for_use(const OperatingConditions& conditions, double largest_vram_gb, double total_vram_gb) {
  if (conditions.use == UseCase::prototyping) return {largest_vram_gb, "as prototypes load one model at a time"};
  if (conditions.workload.is_serving() && !conditions.use)
    return {largest_vram_gb, "as a server loads its weights piece by piece"};
  if (conditions.use == UseCase::kaggle && total_vram_gb < constants().ram_kaggle_gb)
    return {constants().ram_kaggle_gb, "as competition data is processed in memory"};
  return {total_vram_gb, "to match the total VRAM"};
}

/// The host RAM that the workload needs. Zero unless it keeps part of the model there.
double workload_ram_gb(const Hardware& hardware, const Workload& workload) {
  const MemoryFootprint bytes = memory_fit(hardware, workload).footprint;
  if (bytes.host_model <= 0) return 0;
  return std::ceil(bytes.host / reports::kGiB);
}

RamTarget requested_ram(double requested_gb, double minimum_gb) {
  if (requested_gb < minimum_gb) return {minimum_gb, "as the size that you asked for is below that"};
  return {requested_gb, "as you asked"};
}

}  // namespace

double round_up_to_ram_size(double gb, double least_gb) {
  double size = least_gb;
  while (size * 1.5 < gb) size *= 2;
  return size >= gb ? size : size * 1.5;
}

RamAdvice ram_advice(const Hardware& hardware, const OperatingConditions& conditions) {
  double largest_vram_gb = 0;
  for (const Item& card : hardware[Kind::gpu]) largest_vram_gb = std::max(largest_vram_gb, card->gb.value_or(0));
  const double workload_gb = workload_ram_gb(hardware, conditions.workload);

  RamAdvice advice{.minimum_gb = std::max(largest_vram_gb, workload_gb)};
  if (workload_gb > largest_vram_gb) advice.why_minimum = "that this workload keeps on the host";

  RamTarget target = ram_for_use(conditions, largest_vram_gb, hardware.known_total(Kind::gpu, &Part::gb));
  if (workload_gb > target.gb) target = {workload_gb, "for the part of the model that the host holds"};
  if (target.gb < constants().least_advised_ram_gb) target.why = "to leave room for the system and data loaders";
  target.gb = round_up_to_ram_size(target.gb, constants().least_advised_ram_gb);
  if (conditions.ram_gb) target = requested_ram(*conditions.ram_gb, advice.minimum_gb);

  advice.recommended_gb = target.gb;
  advice.why = target.why;
  return advice;
}

int cores_needed(const Hardware& hardware, const OperatingConditions& conditions) {
  double cores = hardware.count(Kind::gpu) * constants().cores_per_gpu;
  if (!conditions.workload.preprocessing) cores *= 0.5;
  return static_cast<int>(std::ceil(cores));
}

std::vector<Rule> sizing_rules() {
  using enum Kind;
  return {{kVramRule, {gpu}, check_vram},
          {"RAM size", {gpu, ram}, check_ram_size},
          {"CPU cores", {gpu, cpu}, check_cpu_cores},
          {"PCIe lanes", {gpu, cpu, motherboard, computer_case}, check_pcie_lanes},
          {"cooling", {gpu, motherboard, computer_case}, check_cooling}};
}

}  // namespace planner
