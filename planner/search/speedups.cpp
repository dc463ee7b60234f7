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
constexpr int kOffloadMicroBatch = 2048;

/// Stays 10% below the largest batch that fits, because the VRAM footprint is an estimate.
int largest_safe_batch(const Workload& workload, const Estimate& estimate) {
  return std::min(estimate.largest.batch.value_or(0) * 9 / 10, workload.batch * kMaxBatchGrowth);
}

/// Of the quantised formats, listing the 8-bit and the 4-bit one is enough.
bool is_intermediate_quantisation(const Variant& variant) {
  return variant.flags.ends_with("q6_k") || variant.flags.ends_with("q5_k_m");
}

/// Saving VRAM often saves time too. Variants that change the task, such as LoRA, are not comparable and are left out.
void add_memory_savings(const Workload& workload, std::vector<Variant>& variants) {
  for (Variant& variant : memory_saving_variants(workload)) {
    if (variant.workload.task != workload.task || is_intermediate_quantisation(variant)) continue;
    variants.push_back(std::move(variant));
  }
}

std::vector<Variant> faster_settings(const Workload& workload, const Estimate& estimate) {
  std::vector<Variant> variants = other_parallelisms(workload, estimate.fit.parallel, estimate.machine_model.cards);
  add_memory_savings(workload, variants);
  // On one card the engines differ by less than the model's error.
  const bool may_split =
      workload.is_serving() && estimate.machine_model.cards > 1 && estimate.machine_model.runs_cuda();
  if (auto variant = may_split ? other_stack(workload) : std::nullopt) variants.push_back(*std::move(variant));
  const auto add = [&](const char* what, std::string flags) -> Workload& {
    return variants.emplace_back(Variant{what, std::move(flags), workload}).workload;
  };
  if (!workload.prefetch) add("Prefetching", "--input prefetched").prefetch = true;
  if (workload.preprocessing && workload.architecture.image_size > 0)
    add("Preparing the images beforehand", "--preprocessed").preprocessing = false;
  if (workload.checkpointing) add("No gradient checkpointing", "--checkpointing off").checkpointing = false;
  if (workload.is_training() && workload.accumulation < kAccumulation)
    add("Gradient accumulation", fmt::format("--accumulate {}", kAccumulation)).accumulation = kAccumulation;
  const bool streams_weights = estimate.fit.is_offloaded() && estimate.machine_model.cards > 0;
  if (streams_weights && !workload.micro_batch)
    add("A larger micro-batch", fmt::format("--micro-batch {}", kOffloadMicroBatch)).micro_batch = kOffloadMicroBatch;
  const int batch = largest_safe_batch(workload, estimate);
  if (batch > workload.batch) add("A larger batch", fmt::format("--batch {}", batch)).batch = batch;
  return variants;
}

template <class Predicate>
std::optional<double> cheapest_part_price(const Catalog& catalog, Predicate matches) {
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
  MachineModel machine_model;
  std::optional<double> price;
};

/// Power, cooling and interconnect. The catalog has no prices for these.
void add_gpu_upgrades(const MachineModel& machine_model, std::vector<Upgrade>& upgrades) {
  const auto add = [&](std::string what) -> MachineModel& {
    return upgrades.emplace_back(Upgrade{std::move(what), machine_model}).machine_model;
  };
  if (machine_model.capped) add("No power cap, on a circuit that allows it").capped.reset();
  if (machine_model.slowdown > 0) add("Cooling that stops the throttling").slowdown = 0;
  if (machine_model.link.copy_rate() < machine_model.best_link.copy_rate())
    add(fmt::format("A full PCIe {}.0 x{} link", machine_model.best_link.gen, machine_model.best_link.lanes)).link =
        machine_model.best_link;
  const bool has_unused_nvlink = machine_model.link.route != GpuRoute::nvlink && machine_model.link.nvlink_rate > 0;
  if (machine_model.cards == 2 && has_unused_nvlink) add("An NVLink bridge").link.route = GpuRoute::nvlink;
}

/// The CPU and the disk, which feed the data loader.
void add_host_upgrades(const Baseline& baseline, std::vector<Upgrade>& upgrades) {
  const MachineModel& machine_model = baseline.estimate.machine_model;
  const double cores = loader_cores_needed(*baseline.estimate.prediction);
  if (machine_model.host.cores && cores > *machine_model.host.cores) {
    const auto has_enough_cores = [cores](const Part& part) { return part.kind == Kind::cpu && part.cores >= cores; };
    Upgrade cpu{fmt::format("A CPU with {:.0f} cores or more", cores), machine_model,
                cheapest_part_price(baseline.catalog, has_enough_cores)};
    cpu.machine_model.host.cores = cores;
    upgrades.push_back(std::move(cpu));
  }
  if (machine_model.host.disk_rate && *machine_model.host.disk_rate < constants().ssd_bytes_per_s) {
    const auto is_ssd = [](const Part& part) { return part.medium == DriveType::ssd; };
    Upgrade ssd{"An NVMe SSD", machine_model, cheapest_part_price(baseline.catalog, is_ssd)};
    ssd.machine_model.host.disk_rate = constants().ssd_bytes_per_s;
    upgrades.push_back(std::move(ssd));
  }
}

bool gains_enough(const std::optional<Suggestion>& change, const Baseline& baseline, double min_gain) {
  return change && change->throughput.value_or(0) >= baseline.estimate.throughput().value_or(0) * min_gain;
}

std::optional<Suggestion> cheapest_faster_card(const Baseline& baseline) {
  const MachineModel& machine_model = baseline.estimate.machine_model;
  // These machines have no card to replace, or no one model of card.
  if (machine_model.cards == 0 || machine_model.unified_memory || !machine_model.mixed_cards.empty())
    return std::nullopt;
  const char* what = machine_model.capped ? "A faster card, with no power cap" : "A faster card";
  for (const Part* card : cheapest_new_cards(baseline.catalog)) {
    if (card->spec == baseline.card.spec) continue;
    const Variant variant{what, flags_for_card(baseline.workload, *card), baseline.workload};
    const double price = card->unit_price.value_or(0) * machine_model.cards;
    auto change = try_change(variant, with_cards(machine_model, *card, machine_model.cards), price);
    if (gains_enough(change, baseline, kMinGainForNewCards)) return change;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Suggestion> speedups(const Baseline& baseline) {
  const MachineModel& machine_model = baseline.estimate.machine_model;
  std::vector<Suggestion> found;
  const auto keep_if_faster = [&](const std::optional<Suggestion>& change) {
    if (gains_enough(change, baseline, kMinGain)) found.push_back(*change);
  };
  for (const Variant& variant : faster_settings(baseline.workload, baseline.estimate))
    keep_if_faster(try_change(variant, machine_model));

  std::vector<Upgrade> upgrades;
  add_gpu_upgrades(machine_model, upgrades);
  add_host_upgrades(baseline, upgrades);
  for (const Upgrade& upgrade : upgrades)
    keep_if_faster(try_change({upgrade.what, "", baseline.workload}, upgrade.machine_model, upgrade.price));

  if (const auto card = cheapest_faster_card(baseline)) found.push_back(*card);
  std::ranges::stable_sort(found, {}, [](const Suggestion& change) {
    return std::tuple(change.price.value_or(INFINITY), change.trades_quality, -change.throughput.value_or(0));
  });
  return found;
}

}  // namespace planner
