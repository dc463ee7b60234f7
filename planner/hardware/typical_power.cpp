#include "planner/hardware/typical_power.h"

#include <algorithm>

#include "planner/catalog/constants.h"
#include "planner/hardware/machine_model.h"
#include "planner/workload/fitted.h"

namespace planner {
namespace {

/// The cards of a split by layer take turns, unless several batches or chunks are in the pipeline at once.
double cards_taking_turns(const Workload& workload, const MachineModel& cards, const MemoryFit& fit) {
  if (fit.parallel != Parallelism::layer || (workload.is_serving() && workload.task == Task::prefill)) return 1;
  const double batches = workload.stack == SoftwareStack::vllm ? workload.users : 1;
  return std::max(cards.cards / batches / constants().drawn_turns, 1.0);
}

double typical_cpu_watts(const Hardware& hardware, const Activity& activity) {
  double watts = 0;
  for (const Item& cpu : hardware[Kind::cpu]) {
    const double cores = cpu->cores.value_or(1) * cpu.count;
    const double share = std::lerp(constants().busy_cpu_share, 1.0, std::min(activity.busy_cores / cores, 1.0));
    watts += peak_watts(*cpu.part) * cpu.count * share;
  }
  return watts;
}

}  // namespace

Activity activity_of(const Workload& workload, const MachineModel& cards, const MemoryFit& fit) {
  if (!cards.rates || cards.cards == 0) return {};
  const Prediction predicted = predict(workload, cards, fit);
  const StepTimes& step = predicted.step;
  const double seconds = step.compute + step.memory + step.overhead + step.communication + step.host;
  const double card_seconds = seconds * cards_taking_turns(workload, cards, fit);
  return {.is_known = true,
          .compute_share = step.compute / card_seconds,
          .bytes_per_s = step.memory / card_seconds * cards.rates->memory,
          .busy_cores = step.host > 0 ? INFINITY : predicted.demand.core_seconds / seconds};
}

Activity activity_of(const Hardware& hardware, const OperatingConditions& conditions) {
  if (hardware[Kind::gpu].empty()) return {};
  Hardware cards;
  cards[Kind::gpu] = hardware[Kind::gpu];
  const MachineModel model = machine_model_of(cards, conditions);
  return activity_of(conditions.workload, model, fit_of(conditions.workload, model));
}

double typical_card_watts(const Part& card, const Activity& activity, std::optional<double> cap) {
  const double limit = card_watts(card, cap);
  if (card.spec == nullptr) return limit;
  const Fitted& fit = fitted();
  const bool has_hbm = card.spec->memory_type.starts_with("HBM");
  const double memory = activity.bytes_per_s * (has_hbm ? fit.hbm_joules_per_byte : fit.gddr_joules_per_byte);
  const double rated = card.watts.value_or(card.spec->tdp_w);
  return std::min(limit, rated * (fit.waiting_draw + fit.compute_draw * activity.compute_share) + memory);
}

double typical_load(const Hardware& hardware, const Activity& activity) {
  // The allowance for the other parts is for their peak, but what they state beyond it counts in full.
  double watts = constants().idle_base_w + rest_watts(hardware) - constants().rest_w;
  watts += typical_cpu_watts(hardware, activity);
  for (const Item& card : hardware[Kind::gpu])
    watts += typical_card_watts(*card.part, activity, hardware.power_cap_w) * card.count;
  return watts;
}

double typical_wall_watts(const Hardware& hardware, const Circuit& circuit, const Power& power,
                          const Activity& activity) {
  if (!activity.is_known) return power.wall;
  const double load = typical_load(hardware, activity);
  const double load_share = power.psu > 0 ? load / power.psu : 1;
  return std::min(power.wall, load / efficiency_of(hardware, circuit, load_share));
}

}  // namespace planner
