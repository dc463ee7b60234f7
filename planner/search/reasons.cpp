#include "planner/search/reasons.h"

#include <algorithm>

#include "planner/hardware/machine_model.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

std::string gpu_reason(const Part& card, const Requirements& requirements) {
  const char* candidates = requirements.chip != nullptr ? "this chip's cards that fit" : "cards that fit and stay cool";
  constexpr std::array kMerits{"the highest throughput per total cost", "the highest throughput", "the cheapest build"};
  return fmt::format("{:g} GB, {}: {} among {}", card.gb.value_or(0),
                     reports::name_of(card.cooler.value_or(Cooler::open_air)),
                     kMerits.at(static_cast<size_t>(requirements.objective)), candidates);
}

std::string cpu_reason(const Part& cpu, const Plan& plan) {
  if (plan.estimate.fit.is_offloaded()) {
    return fmt::format(
        "{} cores and {} memory channels, which run the part of the model in RAM; more would be faster, but not worth "
        "the price",
        cpu.cores.value_or(0), cpu.channels.value_or(2));
  }
  return fmt::format(
      "{} cores and {} lanes, on the cheapest platform that passes the most rules; more would not be worth the price",
      cpu.cores.value_or(0), cpu.lanes.value_or(0));
}

std::string ram_reason(const Part& kit, const Plan& plan) {
  const double gb = kit.gb.value_or(0) * kit.count;
  if (!plan.estimate.fit.is_offloaded())
    return fmt::format("{:g} GB in total: the cheapest way to reach the recommended size; faster RAM would not help",
                       gb);
  std::string reason = fmt::format("{:g} GB in total, to hold the part of the model that is not on the cards", gb);
  if (const auto rate = plan.estimate.machine_model.ram.peak_rate)
    reason += fmt::format("; generation follows its bandwidth, taken as {} (--ram-speed)",
                          reports::format_quantity(*rate, "B/s"));
  return reason;
}

std::string motherboard_reason(const std::string& cards, const Plan& plan) {
  if (!plan.lanes_per_gpu) return "Holds " + cards;
  return fmt::format("Holds {} at x{} or wider", cards, *plan.lanes_per_gpu);
}

std::string storage_reason(const Part& drive) {
  if (drive.medium == DriveType::hdd) return "Bulk storage for data sets that are not in use";
  return "For the system, the data in use and checkpoints";
}

std::string case_reason(const Part& enclosure, const std::string& cards) {
  if (enclosure.style == CaseStyle::open_frame) return "Spaces out cards that would not fit or stay cool in a case";
  return "The cheapest that fits the motherboard, the PSU and " + cards;
}

/// For a part that the search chose.
std::string search_reason(const Part& part, const Plan& plan, const Requirements& requirements) {
  const std::string cards = reports::counted(plan.estimate.machine_model.cards + requirements.later_gpus, "card");
  switch (part.kind) {
    case Kind::gpu:
      return gpu_reason(part, requirements);
    case Kind::cpu:
      return cpu_reason(part, plan);
    case Kind::motherboard:
      return motherboard_reason(cards, plan);
    case Kind::ram:
      return ram_reason(part, plan);
    case Kind::storage:
      return storage_reason(part);
    case Kind::psu:
      return "Has enough watts, connectors and headroom for spikes, at the lowest cost including its losses";
    case Kind::cooler:
      return "The cheapest that fits the socket and the case";
    case Kind::computer_case:
      return case_reason(part, cards);
    case Kind::other:
      break;
  }
  return "Connects each card on the frame to its slot";
}

std::string reason_for(const Part& part, const Plan& plan, const Requirements& requirements) {
  if (part.owned) return "Already owned";
  const auto is_same_part = [&part](const Part& fixed) { return fixed.kind == part.kind && fixed.name == part.name; };
  if (std::ranges::any_of(requirements.fixed, is_same_part)) return "Your choice";
  return search_reason(part, plan, requirements);
}

/// The fraction of throughput that the power cap costs.
std::optional<double> power_cap_loss(const Estimate& estimate) {
  if (!estimate.prediction) return std::nullopt;
  const auto& step = estimate.prediction->step;
  return step.power_cap / (step.seconds() - step.heat - step.input);
}

}  // namespace

void explain_parts(Plan& plan, const Requirements& requirements) {
  for (Part& part : plan.build.parts) part.reason = reason_for(part, plan, requirements);
}

void add_power_cap_warning(Plan& plan) {
  const Power& power = plan.power;
  if (!plan.gpu_power_cap_w || power.overloads_circuit || power.gpus >= power.gpus_uncapped) return;
  const double cap_w = *plan.gpu_power_cap_w;
  const double uncapped_wall_w = (power.load - power.gpus + power.gpus_uncapped) / power.efficiency;
  plan.findings.push_back(
      {.code = "power_capped",
       .severity = reports::Severity::warning,
       .message = fmt::format(
           "To stay within {}, each card is capped at {:.0f} W{}. Uncapped, the machine draws about {:.0f} W "
           "at the wall.",
           plan.conditions.circuit.name(), cap_w, describe_loss(power_cap_loss(plan.estimate)), uncapped_wall_w),
       .remedy = fmt::format("Run `sudo nvidia-smi -pl {:.0f}` after every boot, or give --circuit a stronger circuit.",
                             cap_w)});
}

}  // namespace planner
