#include "planner/workload/estimate.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/support/units.h"

namespace planner {
namespace {

/// The largest value of a setting, up to `high`, at which the workload fits. VRAM use grows with it, so this bisects.
int largest_value(Work work, const Setup& machine, int Work::* setting, int high) {
  int low = 0;
  while (low < high) {
    const int middle = low + (high - low + 1) / 2;
    work.*setting = middle;
    if (fit_of(work, machine).fits == true) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace

Largest largest_that_fits(const Work& work, const Setup& setup) {
  if (!setup.capacity) return {};
  const Setup vram_only{.cards = setup.cards, .capacity = setup.capacity};
  Largest sizes;
  if (work.is_serving()) {
    sizes.users = largest_value(work, vram_only, &Work::users, kMaxSequences);
  } else {
    sizes.batch = largest_value(work, vram_only, &Work::batch, kMaxSequences);
  }
  if (work.network.image_size == 0) {
    const int max_context = std::min(work.network.longest_context.value_or(kMaxContext), kMaxContext);
    sizes.context = largest_value(work, vram_only, &Work::context, max_context);
  }
  return sizes;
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
  const std::string name = card.empty() ? "card" : card;
  return fmt::format("The workload needs {} of VRAM on each card, and the {} has {}.",
                     reports::format_size(fit.footprint.total()), name, reports::format_size(fit.available));
}

}  // namespace planner
