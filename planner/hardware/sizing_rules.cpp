#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/hardware/cooling.h"
#include "planner/hardware/rules.h"
#include "planner/hardware/setup.h"
#include "planner/hardware/slots.h"
#include "planner/workload/estimate.h"
#include "reports/support/units.h"

namespace planner {
namespace {

void judge_vram(const Rig& rig, const Conditions& conditions, Verdict& verdict) {
  const Part* smallest = nullptr;
  for (const Item& card : rig[Kind::gpu]) {
    if (!card->gb) return verdict.lacks(rig, Kind::gpu, "gb");
    if (smallest == nullptr || card->gb < smallest->gb) smallest = card.part;
    if (card->gb < conditions.min_vram_gb) {
      verdict.fail("vram_insufficient",
                   verdict.text("The {} has {:g} GB, and the work needs {:g} GB on each card.", card->name, *card->gb,
                                *conditions.min_vram_gb),
                   "Choose a card with more memory.");
    }
  }
  if (const Fit fit = memory_fit(rig, conditions.work); smallest != nullptr && fit.fits == false)
    verdict.fail("vram_insufficient", verdict.has_words() ? shortfall_of(fit, smallest->name) : "",
                 "Choose a card with more memory.");
}

void judge_ram_size(const Rig& rig, const Conditions& conditions, Verdict& verdict) {
  const auto total = rig.total(Kind::ram, &Part::gb);
  if (!total) return verdict.lacks(rig, Kind::ram, "gb");
  const RamAdvice advice = ram_advice(rig, conditions);
  if (*total >= advice.recommended_gb) return;
  const std::string remedy = verdict.text("Fit {:g} GB.", advice.recommended_gb);
  if (*total < advice.minimum_gb) {
    return verdict.fail(
        "ram_too_small",
        verdict.text("{:g} GB of RAM is less than the {:g} GB {}.", *total, advice.minimum_gb, advice.why_minimum),
        remedy);
  }
  verdict.note(
      "ram_below_advice",
      verdict.text("{:g} GB of RAM is above the floor, but short for a data loader or a model shard on every card.",
                   *total),
      remedy);
}

void judge_cores(const Rig& rig, const Conditions& conditions, Verdict& verdict) {
  const auto cores = rig.total(Kind::cpu, &Part::cores);
  if (!cores) return verdict.lacks(rig, Kind::cpu, "cores");
  const int needed = cores_needed(rig, conditions);
  if (*cores >= needed) return;
  verdict.warn("cpu_cores",
               verdict.text("{} cores will leave {} cards waiting for data.", *cores, rig.count(Kind::gpu)),
               verdict.text("Use a CPU with {} cores or more{}.", needed,
                            conditions.work.preprocessing ? ", or preprocess before training (--preprocessed)" : ""));
}

void judge_lanes(const Rig& rig, const Conditions& /*conditions*/, Verdict& verdict) {
  const int cards = rig.count(Kind::gpu);
  if (cards == 0) return;
  const auto wanted = static_cast<int>(constants().lanes_per_gpu);
  const char* remedy = "Use a workstation or server platform. Narrow links matter least when each card works alone.";
  const auto of_cpu = rig.total(Kind::cpu, &Part::lanes);
  const auto of_slot = narrowest_slot(rig);
  if (of_slot && *of_slot < wanted) {
    return verdict.warn(
        "pcie_lanes",
        verdict.text("With every card seated, one gets only {} PCIe lanes, where {} are advised.", *of_slot, wanted),
        remedy);
  }
  if (of_cpu && *of_cpu < cards * wanted) {
    return verdict.warn(
        "pcie_lanes", verdict.text("The CPU has {} PCIe lanes, and {} cards want {}.", *of_cpu, cards, cards * wanted),
        remedy);
  }
  // Every CPU has the lanes for one card.
  if (!of_cpu && cards > 1) verdict.lacks(rig, Kind::cpu, "lanes");
  const Part* board = rig.one(Kind::motherboard);
  const bool too_few_slots = board != nullptr && !board->pcie_slots.empty() && cards > std::ssize(board->pcie_slots);
  if (!of_slot && !too_few_slots) verdict.lacks(rig, Kind::motherboard, "pcie_slots with lanes");
}

void judge_cooling(const Rig& rig, const Conditions& conditions, Verdict& verdict) {
  for (const Item& card : rig[Kind::gpu]) {
    if (!card->cooler && rig.count(Kind::gpu) > 1) verdict.lacks(rig, Kind::gpu, "cooler");
    if (card->cooler != Cooler::passive || rig.has_case(CaseStyle::server)) continue;
    return verdict.fail(
        "cooling_risk",
        verdict.text("The {} has no fan. Outside a server chassis it overheats within minutes.", card->name),
        "Choose a card with a fan, or list a case with \"style\": \"server\".");
  }
  const Cooling cooling = cooling_of(rig, conditions);
  if (cooling.risk == Risk::low) return;
  const std::string message =
      cooling.measured
          ? verdict.text("The cards ran {:.0f}% slower at the end of the report's soak.", 100 * cooling.most_slowdown)
          : verdict.text("The cards are likely to run {:.0f} to {:.0f}% slower: {}{}.", 100 * cooling.least_slowdown,
                         100 * cooling.most_slowdown, cooling.why,
                         conditions.room_c >= constants().warm_room_c ? ", and the room is warm" : "");
  if (cooling.risk == Risk::medium)
    return verdict.note("cooling_risk", message, "Feed the cards fresh air with front fans. A power cap helps too.");
  verdict.warn("cooling_risk", message, "Use blowers, gaps, water or a power cap. A bigger case gains only 2 to 5 C.");
}

}  // namespace

RamAdvice ram_advice(const Rig& rig, const Conditions& conditions) {
  RamAdvice advice;
  double all_vram = 0;
  for (const Item& card : rig[Kind::gpu]) {
    advice.minimum_gb = std::max(advice.minimum_gb, card->gb.value_or(0));
    all_vram += card->gb.value_or(0) * card.count;
  }
  double wanted = all_vram;
  advice.why = "to hold all the cards' memory";
  if (conditions.use == Use::prototyping) {
    wanted = advice.minimum_gb;
    advice.why = "as prototypes load one model at a time";
  } else if (conditions.work.is_serving() && !conditions.use) {
    wanted = advice.minimum_gb;
    advice.why = "as a server loads its weights piece by piece";
  } else if (conditions.use == Use::kaggle && all_vram < constants().ram_kaggle_gb) {
    wanted = constants().ram_kaggle_gb;
    advice.why = "as competition data is worked on in memory";
  }
  if (const Footprint bytes = memory_fit(rig, conditions.work).footprint; bytes.host_model > 0) {
    const double work_gb = std::ceil(bytes.host / reports::kGiB);
    if (work_gb > advice.minimum_gb) advice = {work_gb, 0, advice.why, "that this work holds on the host"};
    if (work_gb > wanted) advice.why = "for the part of the model that the host holds";
    wanted = std::max(wanted, work_gb);
  }
  if (wanted < constants().least_advised_ram_gb) advice.why = "to leave room for the system and data loaders";
  // The sizes that are sold: 32, 48, 64, 96, 128, 192 and so on.
  double size = constants().least_advised_ram_gb;
  while (size * 1.5 < wanted) size *= 2;
  advice.recommended_gb = size >= wanted ? size : size * 1.5;
  if (conditions.ram_gb)
    return {advice.minimum_gb, std::max(advice.minimum_gb, *conditions.ram_gb),
            *conditions.ram_gb < advice.minimum_gb ? "as the size that you asked for is below that" : "as you asked",
            advice.why_minimum};
  return advice;
}

int cores_needed(const Rig& rig, const Conditions& conditions) {
  return static_cast<int>(
      std::ceil(rig.count(Kind::gpu) * constants().cores_per_gpu * (conditions.work.preprocessing ? 1 : 0.5)));
}

std::vector<Rule> sizing_rules() {
  using enum Kind;
  return {{"GPU memory", {gpu}, judge_vram},
          {"RAM size", {gpu, ram}, judge_ram_size},
          {"CPU cores", {gpu, cpu}, judge_cores},
          {"PCIe lanes", {gpu, cpu, motherboard, computer_case}, judge_lanes},
          {"cooling", {gpu, motherboard, computer_case}, judge_cooling}};
}

}  // namespace planner
