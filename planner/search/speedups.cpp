#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/search/changes.h"
#include "reports/support/units.h"

namespace planner {
namespace {

// A smaller gain is lost in the model's error, and other cards must give more to be worth the trouble.
constexpr double kMinGain = 1.02;
constexpr double kMinGainOfCards = 1.15;
constexpr int kAccumulation = 8;
constexpr int kMaxBatchGrowth = 8;

std::vector<Variant> faster_settings(const Work& work, const Estimate& estimate) {
  std::vector<Variant> variants = other_splits(work, estimate.fit.parallel, estimate.setup.cards);
  for (Variant& variant : lighter_variants(work)) {
    if (variant.work.task == work.task) variants.push_back(std::move(variant));
  }
  const auto add = [&](const char* what, std::string flags) -> Work& {
    return variants.emplace_back(Variant{what, std::move(flags), work}).work;
  };
  if (!work.prefetch) add("Prefetching", "--input prefetched").prefetch = true;
  if (work.preprocessing && work.network.image_size > 0)
    add("Preparing the images beforehand", "--preprocessed").preprocessing = false;
  if (work.checkpointing) add("No checkpointing", "--checkpointing off").checkpointing = false;
  if (work.is_training() && work.accumulation < kAccumulation)
    add("Accumulating gradients", fmt::format("--accumulate {}", kAccumulation)).accumulation = kAccumulation;
  // A tenth of the memory stays free, as the footprint is an estimate.
  if (const int batch = std::min(estimate.largest.batch.value_or(0) * 9 / 10, work.batch * kMaxBatchGrowth);
      batch > work.batch)
    add("A larger batch", fmt::format("--batch {}", batch)).batch = batch;
  return variants;
}

template <class Wanted>
std::optional<double> lowest_price(const Catalog& catalog, Wanted wanted) {
  std::optional<double> lowest;
  for (const Part& part : catalog.parts) {
    if (part.unit_price && wanted(part) && (!lowest || part.unit_price < lowest)) lowest = part.unit_price;
  }
  return lowest;
}

struct Upgrade {
  std::string what;
  Setup setup;
  std::optional<double> price;
};

std::vector<Upgrade> upgrades(const Situation& now) {
  const Setup& setup = now.estimate.setup;
  const Prediction& predicted = *now.estimate.prediction;
  const double busy_seconds = predicted.step.seconds() - predicted.step.input;
  std::vector<Upgrade> all;
  const auto add = [&](std::string what, std::optional<double> price) -> Setup& {
    return all.emplace_back(Upgrade{std::move(what), setup, price}).setup;
  };
  if (setup.capped) add("No power cap, on a circuit that allows it", std::nullopt).capped.reset();
  if (setup.slowdown > 0) add("Cooling that stops the throttling", std::nullopt).slowdown = 0;
  if (setup.link.copy_rate() < setup.best_link.copy_rate())
    add(fmt::format("A full PCIe {}.0 x{} link", setup.best_link.gen, setup.best_link.lanes), std::nullopt).link =
        setup.best_link;
  if (setup.cards == 2 && setup.link.route != Route::nvlink && setup.link.nvlink_rate > 0)
    add("An NVLink bridge", std::nullopt).link.route = Route::nvlink;
  if (const double cores = std::ceil(predicted.demand.core_seconds / busy_seconds);
      setup.host.cores && cores > *setup.host.cores) {
    add(fmt::format("A CPU with {:.0f} cores or more", cores),
        lowest_price(now.catalog, [cores](const Part& part) { return part.kind == Kind::cpu && part.cores >= cores; }))
        .host.cores = cores;
  }
  if (setup.host.disk_rate && *setup.host.disk_rate < constants().ssd_bytes_per_s) {
    add("An NVMe SSD", lowest_price(now.catalog, [](const Part& part) { return part.medium == Medium::ssd; }))
        .host.disk_rate = constants().ssd_bytes_per_s;
  }
  return all;
}

}  // namespace

std::vector<Change> speedups(const Situation& now) {
  const Setup& setup = now.estimate.setup;
  const double before = now.estimate.throughput().value_or(0);
  std::vector<Change> found;
  const auto keep = [&](const std::optional<Change>& change, double least_gain) {
    if (!change || change->throughput.value_or(0) < before * least_gain) return false;
    found.push_back(*change);
    return true;
  };
  for (const Variant& variant : faster_settings(now.work, now.estimate)) {
    // Of the quantised formats, the 8-bit and the 4-bit one tell the story.
    const bool in_between = variant.flags.ends_with("q6_k") || variant.flags.ends_with("q5_k_m");
    if (!in_between) keep(try_change(variant, setup), kMinGain);
  }
  for (const Upgrade& upgrade : upgrades(now))
    keep(try_change({upgrade.what, "", now.work}, upgrade.setup, upgrade.price), kMinGain);
  for (const Part* card : cards_on_offer(now.catalog)) {
    if (card->spec == now.card.spec) continue;
    const Variant other{setup.capped ? "A faster card, with no power cap" : "A faster card",
                        fmt::format("--gpu '{}'", card->spec->name), now.work};
    if (keep(try_change(other, with_cards(setup, *card, setup.cards), card->unit_price.value_or(0) * setup.cards),
             kMinGainOfCards))
      break;
  }
  std::ranges::stable_sort(found, {}, [](const Change& change) {
    return std::tuple(change.price.value_or(INFINITY), change.trades_quality, -change.throughput.value_or(0));
  });
  return found;
}

}  // namespace planner
