#include "planner/workload/prediction.h"

#include <algorithm>
#include <array>

namespace planner {
namespace {

Step step_of(const Work& work, const Cards& cards) {
  if (work.is_serving()) return serving_step(work, cards);
  return batch_step(work, cards);
}

/// The kinds of parallelism that the stack is commonly run with, in order of preference.
std::vector<Parallel> candidate_parallelisms(const Work& work, int cards) {
  using enum Parallel;
  if (cards * work.nodes == 1) return {data};
  // With DDP, each replica would need its own copy in host RAM.
  if (work.offload) return {sharded};
  if (work.is_training()) return {data, sharded};
  if (work.stack == Stack::vllm) return {tensor, data, layer};
  if (work.is_serving() && work.network.layers >= cards) return {layer};
  return {data, layer};
}

Fit fit_with(const Work& work, const Setup& machine, Parallel parallel) {
  Fit fit{.parallel = parallel, .footprint = footprint_of(work, parallel, machine.cards)};
  if (!machine.capacity) return fit;
  fit.available = machine.capacity->per_card(parallel);
  fit.fits = fit.footprint.total() <= fit.available;
  return fit;
}

/// Makes the choice of parallelism depend on the cards alone, and not on their slots.
double throughput_on_best_link(const Work& work, const Setup& machine, Parallel parallel) {
  return step_of(work, {*machine.rates, machine.cards, machine.best_link, parallel}).throughput();
}

bool is_better(const Fit& candidate, const Fit& best, const Work& work, const Setup& machine) {
  if (best.fits == false) return candidate.fits == true || candidate.footprint.total() < best.footprint.total();
  // Training takes the first candidate that fits.
  if (candidate.fits == false || !machine.rates || work.is_training()) return false;
  return throughput_on_best_link(work, machine, candidate.parallel) >
         throughput_on_best_link(work, machine, best.parallel);
}

/// `gpubench train` measures only full training on 224 x 224 images.
bool can_be_measured(const Work& work) {
  return work.task == Task::train && work.network.image_size == 224 && !work.offload && !work.checkpointing;
}

/// The precision whose measurement can stand in for `wanted`, or `wanted` itself if there is none.
Precision substitute_for(Precision wanted, const Setup& machine) {
  if (wanted == Precision::fp16) return Precision::bf16;
  if (wanted == Precision::bf16) return Precision::fp16;
  const bool lacks_tf32 = machine.rates && machine.rates->tf32 <= machine.rates->fp32;
  if (wanted == Precision::tf32 && lacks_tf32) return Precision::fp32;
  return wanted;
}

/// Measured over modelled step time, or 1 without a measurement. It is assumed to hold for other batch sizes, power
/// caps and numbers of cards.
double calibration_factor(const Work& work, const Setup& machine) {
  const MeasuredStep* measured = measured_step(work, machine);
  if (measured == nullptr) return 1;
  Work as_measured = work;
  as_measured.batch = measured->batch;
  as_measured.nodes = 1;
  as_measured.accumulation = 1;
  const double modelled_seconds = step_of(as_measured, {*machine.rates, 1, machine.link}).seconds();
  return measured->batch / measured->items_per_s / modelled_seconds;
}

}  // namespace

Fit fit_of(const Work& work, const Setup& setup) {
  if (work.parallel && conflict_in(work, *work.parallel, setup.cards).empty())
    return fit_with(work, setup, *work.parallel);
  std::optional<Fit> best;
  for (const Parallel parallel : candidate_parallelisms(work, setup.cards)) {
    if (!conflict_in(work, parallel, setup.cards).empty()) continue;
    const Fit candidate = fit_with(work, setup, parallel);
    if (!best || is_better(candidate, *best, work, setup)) best = candidate;
  }
  return *best;
}

const MeasuredStep* measured_step(const Work& work, const Setup& setup) {
  if (setup.steps.empty() || !can_be_measured(work)) return nullptr;
  // By default PyTorch runs fp32 convolutions in TF32.
  const Precision wanted = std::max(work.precision, Precision::tf32);
  for (const Precision precision : {wanted, substitute_for(wanted, setup)}) {
    for (const MeasuredStep& step : setup.steps) {
      if (step.model == work.network.name && step.precision == precision) return &step;
    }
  }
  return nullptr;
}

Prediction predict(const Work& work, const Setup& setup, Parallel parallel) {
  const double calibration = calibration_factor(work, setup);
  const auto step_at = [&](const CardRates& rates) {
    Step modelled = step_of(work, {rates, setup.cards, setup.link, parallel});
    modelled.compute *= calibration;
    modelled.memory *= calibration;
    modelled.overhead *= calibration;
    return modelled;
  };
  Prediction result{step_at(*setup.rates)};
  Step& step = result.step;
  if (setup.capped) step.power_cap = step_at(*setup.capped).seconds() - step.seconds();
  // A card that overheats completely keeps 1% of its speed, so that the time stays finite.
  const double speed_when_hot = std::max(1 - setup.slowdown, 0.01);
  step.heat = step.seconds() * (1 / speed_when_hot - 1);
  const int replicas = is_data_parallel(parallel) ? setup.cards : 1;
  result.demand = demand_of(work, replicas, setup.host.loader);
  result.feeding = feeding_of(result.demand, setup.host, setup.link.copy_rate());
  step.input = result.feeding.wait(step.seconds(), work.prefetch);
  return result;
}

const char* bottleneck_of(const Prediction& prediction) {
  struct Cause {
    double seconds;
    const char* name;
  };
  const Step& step = prediction.step;
  const Feeding& input = prediction.feeding;
  const std::array<Cause, 3> input_stages{{{input.disk, "disk"}, {input.cpu, "cpu"}, {input.copy, "pcie"}}};
  const Cause slowest_stage = std::ranges::max(input_stages, {}, &Cause::seconds);
  // An input stage that is slower than the GPUs limits the throughput, even if they wait for it only briefly.
  if (step.input > 0 && slowest_stage.seconds > step.seconds() - step.input) return slowest_stage.name;
  const std::array<Cause, 7> causes{{{step.compute, "compute"},
                                     {step.memory, "memory"},
                                     {step.overhead, "overhead"},
                                     {step.exchange, "exchange"},
                                     {step.power_cap, "power_cap"},
                                     {step.heat, "heat"},
                                     {step.input, slowest_stage.name}}};
  return std::ranges::max(causes, {}, &Cause::seconds).name;
}

}  // namespace planner
