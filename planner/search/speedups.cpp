#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/search/changes.h"
#include "reports/support/units.h"

namespace planner {
namespace {

// A smaller gain is within the model's error. Replacing the cards must gain more to be worth the trouble.
constexpr double kMinGain = 1.02;
constexpr double kMinGainForNewCards = 1.15;
constexpr int kAccumulation = 8;
constexpr int kMaxBatchGrowth = 8;

/// Stays 10% below the largest batch that fits, because the VRAM footprint is an estimate.
int largest_safe_batch(const Work& work, const Estimate& estimate) {
  return std::min(estimate.largest.batch.value_or(0) * 9 / 10, work.batch * kMaxBatchGrowth);
}

/// Of the quantised formats, listing the 8-bit and the 4-bit one is enough.
bool is_intermediate_quantisation(const Variant& variant) {
  return variant.flags.ends_with("q6_k") || variant.flags.ends_with("q5_k_m");
}

/// Saving VRAM often saves time too. Variants that change the task, such as LoRA, are not comparable and are left out.
void add_memory_savings(const Work& work, std::vector<Variant>& variants) {
  for (Variant& variant : memory_saving_variants(work)) {
    if (variant.work.task != work.task || is_intermediate_quantisation(variant)) continue;
    variants.push_back(std::move(variant));
  }
}

std::vector<Variant> faster_settings(const Work& work, const Estimate& estimate) {
  std::vector<Variant> variants = other_parallelisms(work, estimate.fit.parallel, estimate.setup.cards);
  add_memory_savings(work, variants);
  const auto add = [&](const char* what, std::string flags) -> Work& {
    return variants.emplace_back(Variant{what, std::move(flags), work}).work;
  };
  if (!work.prefetch) add("Prefetching", "--input prefetched").prefetch = true;
  if (work.preprocessing && work.network.image_size > 0)
    add("Preparing the images beforehand", "--preprocessed").preprocessing = false;
  if (work.checkpointing) add("No activation checkpointing", "--checkpointing off").checkpointing = false;
  if (work.is_training() && work.accumulation < kAccumulation)
    add("Gradient accumulation", fmt::format("--accumulate {}", kAccumulation)).accumulation = kAccumulation;
  const int batch = largest_safe_batch(work, estimate);
  if (batch > work.batch) add("A larger batch", fmt::format("--batch {}", batch)).batch = batch;
  return variants;
}

template <class Predicate>
std::optional<double> lowest_price(const Catalog& catalog, Predicate matches) {
  std::optional<double> lowest;
  for (const Part& part : catalog.parts) {
    if (!part.unit_price || !matches(part)) continue;
    if (!lowest || part.unit_price < lowest) lowest = part.unit_price;
  }
  return lowest;
}

/// The machine with one hardware change.
struct Upgrade {
  std::string what;
  Setup setup;
  std::optional<double> price;
};

/// Power, cooling and interconnect. The catalog has no prices for these.
void add_gpu_upgrades(const Setup& setup, std::vector<Upgrade>& upgrades) {
  const auto add = [&](std::string what) -> Setup& {
    return upgrades.emplace_back(Upgrade{std::move(what), setup}).setup;
  };
  if (setup.capped) add("No power cap, on a circuit that allows it").capped.reset();
  if (setup.slowdown > 0) add("Cooling that stops the throttling").slowdown = 0;
  if (setup.link.copy_rate() < setup.best_link.copy_rate())
    add(fmt::format("A full PCIe {}.0 x{} link", setup.best_link.gen, setup.best_link.lanes)).link = setup.best_link;
  const bool has_unused_nvlink = setup.link.route != Route::nvlink && setup.link.nvlink_rate > 0;
  if (setup.cards == 2 && has_unused_nvlink) add("An NVLink bridge").link.route = Route::nvlink;
}

/// The CPU and the disk, which feed the data loader.
void add_host_upgrades(const Baseline& baseline, std::vector<Upgrade>& upgrades) {
  const Setup& setup = baseline.estimate.setup;
  const double cores = loader_cores_needed(*baseline.estimate.prediction);
  if (setup.host.cores && cores > *setup.host.cores) {
    const auto has_enough_cores = [cores](const Part& part) { return part.kind == Kind::cpu && part.cores >= cores; };
    Upgrade cpu{fmt::format("A CPU with {:.0f} cores or more", cores), setup,
                lowest_price(baseline.catalog, has_enough_cores)};
    cpu.setup.host.cores = cores;
    upgrades.push_back(std::move(cpu));
  }
  if (setup.host.disk_rate && *setup.host.disk_rate < constants().ssd_bytes_per_s) {
    const auto is_ssd = [](const Part& part) { return part.medium == Medium::ssd; };
    Upgrade ssd{"An NVMe SSD", setup, lowest_price(baseline.catalog, is_ssd)};
    ssd.setup.host.disk_rate = constants().ssd_bytes_per_s;
    upgrades.push_back(std::move(ssd));
  }
}

bool gains_enough(const std::optional<Change>& change, const Baseline& baseline, double min_gain) {
  return change && change->throughput.value_or(0) >= baseline.estimate.throughput().value_or(0) * min_gain;
}

std::optional<Change> cheapest_faster_card(const Baseline& baseline) {
  const Setup& setup = baseline.estimate.setup;
  const char* what = setup.capped ? "A faster card, with no power cap" : "A faster card";
  for (const Part* card : cheapest_new_cards(baseline.catalog)) {
    if (card->spec == baseline.card.spec) continue;
    const Variant variant{what, fmt::format("--gpu '{}'", card->spec->name), baseline.work};
    const double price = card->unit_price.value_or(0) * setup.cards;
    auto change = try_change(variant, with_cards(setup, *card, setup.cards), price);
    if (gains_enough(change, baseline, kMinGainForNewCards)) return change;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Change> speedups(const Baseline& baseline) {
  const Setup& setup = baseline.estimate.setup;
  std::vector<Change> found;
  const auto keep_if_faster = [&](const std::optional<Change>& change) {
    if (gains_enough(change, baseline, kMinGain)) found.push_back(*change);
  };
  for (const Variant& variant : faster_settings(baseline.work, baseline.estimate))
    keep_if_faster(try_change(variant, setup));

  std::vector<Upgrade> upgrades;
  add_gpu_upgrades(setup, upgrades);
  add_host_upgrades(baseline, upgrades);
  for (const Upgrade& upgrade : upgrades)
    keep_if_faster(try_change({upgrade.what, "", baseline.work}, upgrade.setup, upgrade.price));

  if (const auto card = cheapest_faster_card(baseline)) found.push_back(*card);
  std::ranges::stable_sort(found, {}, [](const Change& change) {
    return std::tuple(change.price.value_or(INFINITY), change.trades_quality, -change.throughput.value_or(0));
  });
  return found;
}

}  // namespace planner
