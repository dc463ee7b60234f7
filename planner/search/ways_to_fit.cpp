#include <fmt/core.h>

#include <algorithm>

#include "planner/hardware/build.h"
#include "planner/hardware/rules.h"
#include "planner/search/changes.h"
#include "reports/support/units.h"

namespace planner {
namespace {

constexpr int kContextStep = 128;
constexpr double kSmallestRamGb = 8;

std::vector<Variant> smaller_sizes(const Workload& workload, const MaxSizes& largest) {
  std::vector<Variant> variants;
  const auto add = [&](const char* what, const char* flag, int size) -> Workload& {
    return variants.emplace_back(Variant{what, fmt::format("{} {}", flag, size), workload}).workload;
  };
  const int batch = largest.batch.value_or(0);
  if (batch >= 1) add("A smaller batch", "--batch", batch).batch = batch;
  // A single user would switch to a different default stack.
  const int users = largest.users.value_or(0);
  if (users >= 2) add("Fewer users", "--users", users).users = users;
  const int context = largest.context.value_or(0) / kContextStep * kContextStep;
  if (context > workload.depth + workload.prompt) add("A shorter context", "--context", context).context = context;
  return variants;
}

/// Adds the number of cards to the variant's name and flags. It may be the unchanged workload, which has no flags.
Variant on_more_cards(Variant variant, int count) {
  if (variant.flags.empty()) {
    variant.what = "More cards";
    variant.flags = fmt::format("--gpus {}", count);
  } else {
    variant.what = "A setting and more cards";
    variant.flags += fmt::format(" --gpus {}", count);
  }
  return variant;
}

/// The fewest cards of the current model that the variant fits on.
std::optional<Suggestion> more_cards(const Baseline& baseline, const Variant& variant) {
  const MachineModel& machine_model = baseline.estimate.machine_model;
  // --gpus multiplies one model of card.
  if (machine_model.cards == 0 || machine_model.unified_memory || !machine_model.mixed_cards.empty())
    return std::nullopt;
  for (int count = machine_model.cards + 1; count <= kMaxCards; ++count) {
    MachineModel larger = machine_model;
    larger.cards = count;
    std::optional<double> price;
    if (baseline.card.unit_price) price = *baseline.card.unit_price * (count - machine_model.cards);
    if (auto change = try_change(on_more_cards(variant, count), larger, price)) return change;
  }
  return std::nullopt;
}

/// More cards with the setting that saves most memory, if that takes fewer of them than without it.
std::optional<Suggestion> fewer_added_cards(const Baseline& baseline) {
  const std::vector<Variant> variants = memory_saving_variants(baseline.workload);
  if (variants.empty()) return std::nullopt;
  auto leaner = more_cards(baseline, variants.back());
  const auto plain = more_cards(baseline, {.workload = baseline.workload});
  if (leaner && plain && leaner->flags.ends_with(plain->flags)) return std::nullopt;
  return leaner;
}

/// The cheapest other model that the workload fits on. The number of cards grows only if no model is enough.
std::optional<Suggestion> other_cards(const Baseline& baseline) {
  const MachineModel& machine_model = baseline.estimate.machine_model;
  const std::vector<const Part*> cards = cheapest_new_cards(baseline.catalog);
  const char* what = machine_model.unified_memory ? "A PC with a card" : "Another card";
  for (int count = std::max(machine_model.cards, 1); count <= kMaxCards; ++count) {
    for (const Part* card : cards) {
      if (card->spec == baseline.card.spec) continue;
      Variant variant{what, flags_for_card(baseline.workload, *card), baseline.workload};
      if (count > 1 && (count > machine_model.cards || !machine_model.mixed_cards.empty()))
        variant.flags += fmt::format(" --gpus {}", count);
      std::optional<double> price;
      if (!machine_model.unified_memory) price = card->unit_price.value_or(0) * count;
      if (auto change = try_change(variant, with_cards(machine_model, *card, count), price)) return change;
    }
  }
  return std::nullopt;
}

/// The next size of host RAM or unified memory that is enough. Its price is not in the catalog.
std::optional<Suggestion> more_ram(const Baseline& baseline) {
  const MachineModel& machine_model = baseline.estimate.machine_model;
  const auto variant_with = [&baseline](double gb) {
    return Variant{"More memory", fmt::format("--ram {:g}G", gb), baseline.workload};
  };
  if (baseline.estimate.fit.lacks_ram) {
    const double gb = round_up_to_ram_size(baseline.estimate.fit.footprint.host / reports::kGiB, kSmallestRamGb);
    MachineModel larger = machine_model;
    larger.ram.bytes = gb * reports::kGiB;
    return try_change(variant_with(gb), larger, std::nullopt);
  }
  if (!machine_model.unified_memory) return std::nullopt;
  Part chip = baseline.card;
  for (const double gb : chip.spec->unified_gb) {
    chip.gb = gb;
    const MachineModel larger = with_cards(machine_model, chip, machine_model.cards);
    if (auto change = try_change(variant_with(gb), larger, std::nullopt)) return change;
  }
  return std::nullopt;
}

/// Each setting that is enough on its own. For each flag, only the least intrusive value that works.
std::vector<Suggestion> single_settings(const Baseline& baseline) {
  const Estimate& estimate = baseline.estimate;
  std::vector<Suggestion> ways;
  for (const auto& variants :
       {smaller_sizes(baseline.workload, estimate.largest),
        other_parallelisms(baseline.workload, estimate.fit.parallel, estimate.machine_model.cards),
        memory_saving_variants(baseline.workload)}) {
    for (const Variant& variant : variants) {
      const auto has_same_flag = [&variant](const Suggestion& way) { return set_same_flag(way.flags, variant.flags); };
      if (std::ranges::any_of(ways, has_same_flag)) continue;
      if (const auto change = try_change(variant, estimate.machine_model)) ways.push_back(*change);
    }
  }
  return ways;
}

/// The least intrusive pair of settings that is enough.
std::optional<Suggestion> two_settings(const Baseline& baseline) {
  const MachineModel& machine_model = baseline.estimate.machine_model;
  for (const Variant& first : memory_saving_variants(baseline.workload)) {
    std::vector<Variant> second_steps = smaller_sizes(first.workload, largest_that_fits(first.workload, machine_model));
    std::ranges::move(memory_saving_variants(first.workload), std::back_inserter(second_steps));
    for (const Variant& second : second_steps) {
      if (set_same_flag(first.flags, second.flags)) continue;
      const Variant both{.what = "Two changes together",
                         .flags = first.flags + " " + second.flags,
                         .workload = second.workload,
                         .trades_quality = first.trades_quality || second.trades_quality};
      if (auto change = try_change(both, machine_model)) return change;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Suggestion> ways_to_fit(const Baseline& baseline) {
  std::vector<Suggestion> ways = single_settings(baseline);
  const auto keep = [&ways](const std::optional<Suggestion>& change) {
    if (change) ways.push_back(*change);
  };
  if (ways.empty()) keep(two_settings(baseline));
  const bool settings_are_enough = !ways.empty();
  for (const Variant& variant : offloading_variants(baseline.workload)) {
    const MachineModel& machine_model = baseline.estimate.machine_model;
    if (fit_of(variant.workload, machine_model).is_offloaded()) keep(try_change(variant, machine_model));
  }
  keep(more_ram(baseline));
  keep(more_cards(baseline, {.workload = baseline.workload}));
  if (!settings_are_enough) keep(fewer_added_cards(baseline));
  keep(other_cards(baseline));
  return ways;
}

}  // namespace planner
