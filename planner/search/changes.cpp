#include "planner/search/changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/hardware/setup.h"
#include "reports/support/units.h"

namespace planner {

std::optional<Change> try_change(const Variant& variant, const Setup& setup, std::optional<double> price) {
  const Fit fit = fit_of(variant.work, setup);
  const bool parallelism_supported = variant.work.parallel.value_or(fit.parallel) == fit.parallel;
  if (fit.fits == false || !parallelism_supported) return std::nullopt;
  Change change{.what = variant.what,
                .flags = variant.flags,
                .vram_bytes = fit.footprint.total(),
                .price = price,
                .trades_quality = variant.trades_quality};
  if (variant.flags.find("--offload") != std::string::npos) {
    change.what += fmt::format(" ({} of RAM)", reports::format_size(fit.footprint.host));
    change.price.reset();
  }
  if (setup.rates) change.throughput = predict(variant.work, setup, fit.parallel).throughput();
  return change;
}

Setup with_cards(const Setup& setup, const Part& card, int count) {
  Setup other = setup_of(card, count);
  other.host = setup.host;
  other.slowdown = setup.slowdown;
  // A slot that limits this card's PCIe link would limit the new card's too.
  if (setup.link.lanes < setup.best_link.lanes) other.link.lanes = std::min(other.link.lanes, setup.link.lanes);
  if (setup.link.gen < setup.best_link.gen) other.link.gen = std::min(other.link.gen, setup.link.gen);
  return other;
}

std::vector<const Part*> cheapest_new_cards(const Catalog& catalog) {
  std::vector<const Part*> all;
  for (const Part& part : catalog.parts) {
    const bool sold_new = part.unit_price && !part.used;
    if (part.spec != nullptr && sold_new && part.cooler != Cooler::passive) all.push_back(&part);
  }
  std::ranges::stable_sort(all, {}, &Part::unit_price);
  std::vector<const Part*> cheapest;
  for (const Part* card : all) {
    if (std::ranges::count(cheapest, card->spec, &Part::spec) == 0) cheapest.push_back(card);
  }
  return cheapest;
}

double loader_cores_needed(const Prediction& prediction) {
  const double gpu_busy_seconds = prediction.step.seconds() - prediction.step.input;
  return std::ceil(prediction.demand.core_seconds / gpu_busy_seconds);
}

}  // namespace planner
