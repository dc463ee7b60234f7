#include "planner/search/reasons.h"

#include <algorithm>

#include "planner/hardware/setup.h"
#include "reports/support/text.h"

namespace planner {
namespace {

std::string reason_for(const Part& part, const Plan& plan, const Wishes& wishes) {
  if (part.owned) return "Already owned";
  const bool pinned = std::ranges::any_of(
      wishes.fixed, [&](const Part& fixed) { return fixed.kind == part.kind && fixed.name == part.name; });
  if (pinned) return "Your choice";
  const std::string cards = reports::counted(plan.estimate.setup.cards + wishes.later_gpus, "card");
  switch (part.kind) {
    case Kind::gpu:
      return fmt::format("{:g} GB, {}: the most work for the total cost among {}", part.gb.value_or(0),
                         reports::name_of(part.cooler.value_or(Cooler::open_air)),
                         wishes.chip != nullptr ? "this chip's cards that fit" : "cards that fit and stay cool");
    case Kind::cpu:
      return fmt::format(
          "{} cores and {} lanes, on the cheapest platform that passes the most rules; more would not pay",
          part.cores.value_or(0), part.lanes.value_or(0));
    case Kind::motherboard:
      return fmt::format("Seats {}{}", cards,
                         plan.lanes_per_gpu ? fmt::format(" at x{} or wider", *plan.lanes_per_gpu) : "");
    case Kind::ram:
      return fmt::format("{:g} GB in all: the cheapest way to the advised size, as clock speed buys nothing",
                         part.gb.value_or(0) * part.count);
    case Kind::storage:
      return part.medium == Medium::hdd ? "Bulk room for data sets at rest"
                                        : "For the system, the data in use and checkpoints";
    case Kind::psu:
      return "Has the watts, the plugs and the room for spikes, at the lowest cost with its losses";
    case Kind::cooler:
      return "The cheapest that fits the socket and the case";
    case Kind::computer_case:
      return part.style == CaseStyle::open_frame ? "Holds cards apart that would not fit or stay cool in a case"
                                                 : "The cheapest that takes the board, the PSU and " + cards;
    case Kind::other:
      break;
  }
  return "Links each card on the frame to its slot";
}

}  // namespace

void give_reasons(Plan& plan, const Wishes& wishes) {
  for (Part& part : plan.build.parts) part.reason = reason_for(part, plan, wishes);
}

void announce_power_cap(Plan& plan) {
  const Power& power = plan.power;
  if (!plan.gpu_power_cap_w || power.overloads_circuit || power.gpus >= power.gpus_uncapped) return;
  std::optional<double> loss;
  if (const auto& predicted = plan.estimate.prediction)
    loss = predicted->step.power_cap / (predicted->step.seconds() - predicted->step.heat - predicted->step.input);
  plan.findings.push_back(
      {"power_capped", reports::Severity::warning, std::nullopt,
       fmt::format("To stay within {}, each card is capped at {:.0f} W{}. Uncapped, the machine draws about {:.0f} W "
                   "at the wall.",
                   plan.conditions.circuit.name(), *plan.gpu_power_cap_w, describe_loss(loss),
                   (power.load - power.gpus + power.gpus_uncapped) / power.efficiency),
       fmt::format("Run `sudo nvidia-smi -pl {:.0f}` after every boot, or give --circuit a stronger circuit.",
                   *plan.gpu_power_cap_w)});
}

}  // namespace planner
