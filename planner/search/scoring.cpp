#include "planner/search/scoring.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "planner/cost/budget.h"
#include "planner/hardware/machine_model.h"
#include "planner/hardware/power.h"
#include "planner/search/evaluate.h"
#include "planner/workload/targets.h"

namespace planner {
namespace {

/// Very many builds are about as fast as the fastest. Passing over smaller gains than this saves trying them all.
constexpr double kLeastSpeedGain = 1.004;

/// The lowest and the highest efficiency of any of these PSUs. One that is unknown counts as 80 Plus Gold.
std::pair<double, double> efficiency_range(const std::vector<Option>& options, const Circuit& circuit) {
  std::vector<double> efficiencies;
  const auto add = [&](const std::optional<double>& stated, PsuTier tier) {
    for (const double load_share : {0.2, 0.5, 1.0})
      efficiencies.push_back(stated.value_or(tier_efficiency(tier, circuit, load_share)));
  };
  for (const Option& option : options) {
    if (option.items.empty()) add(std::nullopt, PsuTier::gold);
    for (const Item& psu : option.items) add(psu->efficiency, psu->tier.value_or(PsuTier::gold));
  }
  if (efficiencies.empty()) return {1, 1};
  return {std::ranges::min(efficiencies), std::ranges::max(efficiencies)};
}

/// An upper bound on the machine before its last cards are bought, when it has more power and air for each.
MachineModel best_case_without(int cards, MachineModel machine) {
  machine.cards -= cards;
  machine.capped.reset();
  machine.slowdown = 0;
  machine.link.lanes = machine.best_link.lanes;
  return machine;
}

double attainment_of(const Workload& workload, const MachineModel& machine) {
  const MemoryFit fit = fit_of(workload, machine);
  return attainment(workload, machine, fit, predict(workload, machine, fit).throughput());
}

double most_watts(const std::vector<Option>& options) {
  double most = 0;
  for (const Option& option : options) {
    double watts = 0;
    for (const auto* items : {&option.items, &option.extras}) {
      for (const Item& item : *items) watts += peak_watts(*item.part) * item.count;
    }
    most = std::max(most, watts);
  }
  return most;
}

}  // namespace

Scoring::Scoring(const SearchSpace& space, const OperatingConditions& conditions, const Goal& goal)
    : conditions_(conditions),
      goal_(goal),
      later_gpus_(space.later_gpus),
      price_factor_(ownership_of({}, conditions, 1, 0, 1).total() - ownership_of({}, conditions, 0, 0, 1).total()),
      max_price_(std::min(goal.max_price.value_or(INFINITY), machine_budget(conditions))) {
  std::tie(worst_efficiency_, best_efficiency_) = efficiency_range(space[Kind::psu], conditions.circuit);
  most_cpu_w_ = most_watts(space[Kind::cpu]);
  most_rest_w_ = constants().rest_w;
  for (const Kind kind : {Kind::motherboard, Kind::ram, Kind::storage, Kind::cooler, Kind::computer_case})
    most_rest_w_ += most_watts(space[kind]);
}

bool Scoring::depends_on_speed() const {
  return goal_.objective != Objective::price || goal_.min_throughput || conditions_.workload.targets.any();
}

double Scoring::speed_of(const MachineModel& machine, const MemoryFit& fit, const Hardware* complete_build) const {
  // A card of unknown speed is always the only card on offer, so any constant will do.
  if (!machine.rates || !depends_on_speed()) return 1;
  const Workload& workload = conditions_.workload;
  const double throughput = predict(workload, machine, fit).throughput();
  const bool waits_for_cards = later_gpus_ > 0 && workload.targets.any();
  const double attained =
      waits_for_cards ? attainment_today(machine, complete_build) : attainment(workload, machine, fit, throughput);
  if (attained < goal_.min_attainment) return -1;
  return goal_.objective == Objective::attainment ? attained : throughput;
}

double Scoring::attainment_today(const MachineModel& machine, const Hardware* complete_build) const {
  if (complete_build == nullptr) return attainment_of(conditions_.workload, best_case_without(later_gpus_, machine));
  Hardware today = *complete_build;
  const std::vector<Item> cards = cards_for_today(today[Kind::gpu], later_gpus_);
  today[Kind::gpu] = cards;
  set_spacing_and_power_cap(today, conditions_);
  return attainment_of(conditions_.workload, machine_model_of(today, conditions_));
}

double Scoring::value_of(double throughput, double price, double running_cost) const {
  return throughput / std::max(price * price_factor_ + running_cost, 1e-9);
}

double Scoring::score_of(double speed, double price, double running_cost) const {
  if (goal_.objective == Objective::price) return -price;
  if (goal_.objective == Objective::value) return value_of(speed, price, running_cost);
  return speed;
}

bool Scoring::improves_on(double score, double best_score) const {
  const bool seeks_speed = goal_.objective == Objective::speed || goal_.objective == Objective::attainment;
  return score > best_score * (seeks_speed ? kLeastSpeedGain : 1);
}

double Scoring::running_cost(const Hardware& hardware, const Activity& activity) const {
  const Circuit& circuit = conditions_.circuit;
  const double wall_w = typical_wall_watts(hardware, circuit, power_of(hardware, circuit), activity);
  return ownership_of(hardware, conditions_, 0, wall_w, efficiency_of(hardware, circuit, 0)).total();
}

double Scoring::lowest_cap(const Hardware& hardware) const {
  const Circuit& circuit = conditions_.circuit;
  const double cpu_w = hardware[Kind::cpu].empty() ? most_cpu_w_ : cpu_watts(hardware);
  const double for_cards = circuit.continuous_w() / circuit.count * worst_efficiency_ - cpu_w - most_rest_w_;
  return std::max(min_power_cap(hardware), std::floor(for_cards / hardware.count(Kind::gpu)));
}

double Scoring::min_load(Hardware hardware) const {
  hardware.power_cap_w = lowest_cap(hardware);
  return power_of(hardware, conditions_.circuit).load;
}

double Scoring::min_running_cost(Hardware hardware, const Activity& activity) const {
  hardware.power_cap_w = lowest_cap(hardware);
  const double wall_w = typical_load(hardware, activity) / best_efficiency_;
  return ownership_of(hardware, conditions_, 0, wall_w, best_efficiency_).total();
}

}  // namespace planner
