#include "planner/search/changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/hardware/setup.h"
#include "reports/support/units.h"

namespace planner {

std::optional<Change> try_change(const Variant& variant, const Setup& setup, std::optional<double> price) {
  const Fit fit = fit_of(variant.work, setup);
  if (fit.fits == false || variant.work.parallel.value_or(fit.parallel) != fit.parallel) return std::nullopt;
  Change change{variant.what, variant.flags, fit.footprint.total(), std::nullopt, price, variant.trades_quality};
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
  // A slot that holds this card back would do the same to another.
  if (setup.link.lanes < setup.best_link.lanes) other.link.lanes = std::min(other.link.lanes, setup.link.lanes);
  if (setup.link.gen < setup.best_link.gen) other.link.gen = std::min(other.link.gen, setup.link.gen);
  return other;
}

std::vector<const Part*> cards_on_offer(const Catalog& catalog) {
  std::vector<const Part*> all;
  for (const Part& part : catalog.parts) {
    if (part.spec != nullptr && part.unit_price && !part.used && part.cooler != Cooler::passive) all.push_back(&part);
  }
  std::ranges::stable_sort(all, {}, &Part::unit_price);
  std::vector<const Part*> cheapest;
  for (const Part* card : all) {
    if (std::ranges::count(cheapest, card->spec, &Part::spec) == 0) cheapest.push_back(card);
  }
  return cheapest;
}

}  // namespace planner
