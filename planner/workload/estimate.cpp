#include "planner/workload/estimate.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/support/units.h"

namespace planner {
namespace {

/// Memory grows with each of these, so bisection finds the edge.
int largest(Work work, const Setup& setup, int Work::* size, int most) {
  int low = 0;
  while (low < most) {
    work.*size = low + (most - low + 1) / 2;
    fit_of(work, setup).fits == true ? low = work.*size : most = work.*size - 1;
  }
  return low;
}

}  // namespace

Largest largest_that_fits(const Work& work, const Setup& setup) {
  if (!setup.capacity) return {};
  const Setup memory{.cards = setup.cards, .capacity = setup.capacity};
  Largest most;
  (work.is_serving() ? most.users : most.batch) =
      largest(work, memory, work.is_serving() ? &Work::users : &Work::batch, kMaxSequences);
  if (work.network.image_size == 0)
    most.context = largest(work, memory, &Work::context,
                           std::min(work.network.longest_context.value_or(kMaxContext), kMaxContext));
  return most;
}

Estimate estimate_of(const Work& work, const Setup& setup) {
  Estimate estimate{setup, fit_of(work, setup)};
  if (!setup.rates) return estimate;
  const Parallel parallel = estimate.fit.parallel;
  estimate.prediction = predict(work, setup, parallel);
  estimate.range = throughput_range(work, setup, parallel);
  estimate.checked = is_checked(work, setup, parallel);
  estimate.step_measured = measured_step(work, setup) != nullptr;
  return estimate;
}

void note_basis(const Part& card, const std::optional<MeasuredRates>& measured, Estimate& estimate) {
  if (card.spec != nullptr && std::ranges::count(card.spec->estimated, "fp16") > 0) estimate.peak_estimated = true;
  if (!applies_to(measured, card)) return;
  estimate.gemm_measured = measured->gemm.has_value();
  estimate.memory_measured = measured->memory.has_value();
}

std::string shortfall_of(const Fit& fit, const std::string& card) {
  return fmt::format("The work needs {} on each card, and {} has {}.", reports::format_size(fit.footprint.total()),
                     card.empty() ? "the card" : "the " + card, reports::format_size(fit.available));
}

}  // namespace planner
