#include <fmt/core.h>

#include <algorithm>

#include "planner/hardware/build.h"
#include "planner/search/changes.h"

namespace planner {
namespace {

constexpr int kContextStep = 128;

std::vector<Variant> smaller_sizes(const Work& work, const Largest& largest) {
  std::vector<Variant> variants;
  const auto add = [&](const char* what, const char* flag, int Work::* size, const std::optional<int>& most,
                       int least) {
    if (most.value_or(0) < least) return;
    variants.emplace_back(Variant{what, fmt::format("{} {}", flag, *most), work}).work.*size = *most;
  };
  add("A smaller batch", "--batch", &Work::batch, largest.batch, 1);
  // One user would bring another stack.
  add("Fewer users", "--users", &Work::users, largest.users, 2);
  add("A shorter context", "--context", &Work::context, largest.context.value_or(0) / kContextStep * kContextStep,
      work.prompt + 1);
  return variants;
}

std::optional<Change> more_cards(const Situation& now, const Variant& variant) {
  const Setup& setup = now.estimate.setup;
  for (int count = setup.cards + 1; count <= kMaxCards; ++count) {
    Setup more = setup;
    more.cards = count;
    const std::string also = variant.flags.empty() ? "" : " ";
    const Variant named{variant.what.empty() ? "More cards" : variant.what + ", on more cards",
                        fmt::format("{}{}--gpus {}", variant.flags, also, count), variant.work, variant.trades_quality};
    const auto price = now.card.unit_price ? std::optional(*now.card.unit_price * (count - setup.cards)) : std::nullopt;
    if (auto change = try_change(named, more, price)) return change;
  }
  return std::nullopt;
}

/// The cheapest set of one model that holds the work, with as many cards as now if that can be done.
std::optional<Change> other_cards(const Situation& now) {
  const Setup& setup = now.estimate.setup;
  std::optional<Change> best;
  for (int count = setup.cards; count <= kMaxCards && !best; ++count) {
    for (const Part* card : cards_on_offer(now.catalog)) {
      if (card->spec == now.card.spec || best) continue;
      const std::string more = count > setup.cards ? fmt::format(" --gpus {}", count) : "";
      best = try_change({"Another card", fmt::format("--gpu '{}'{}", card->spec->name, more), now.work},
                        with_cards(setup, *card, count), card->unit_price.value_or(0) * count);
    }
  }
  return best;
}

/// The mildest two settings that are enough together.
std::optional<Change> two_settings(const Situation& now) {
  const Setup& setup = now.estimate.setup;
  for (const Variant& first : lighter_variants(now.work)) {
    std::vector<Variant> seconds = smaller_sizes(first.work, largest_that_fits(first.work, setup));
    std::ranges::move(lighter_variants(first.work), std::back_inserter(seconds));
    for (const Variant& second : seconds) {
      if (set_same_flag(first.flags, second.flags)) continue;
      const Variant both{"Two changes together", first.flags + " " + second.flags, second.work,
                         first.trades_quality || second.trades_quality};
      if (auto change = try_change(both, setup)) return change;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Change> ways_to_fit(const Situation& now) {
  const Setup& setup = now.estimate.setup;
  std::vector<Change> ways;
  const auto keep = [&ways](const std::optional<Change>& change) {
    if (change) ways.push_back(*change);
  };
  const std::vector<Variant> lighter = lighter_variants(now.work);
  for (const auto& variants : {smaller_sizes(now.work, now.estimate.largest),
                               other_splits(now.work, now.estimate.fit.parallel, setup.cards), lighter}) {
    for (const Variant& variant : variants) {
      const auto milder = [&](const Change& way) { return set_same_flag(way.flags, variant.flags); };
      if (std::ranges::none_of(ways, milder)) keep(try_change(variant, setup));
    }
  }
  if (ways.empty()) keep(two_settings(now));
  const bool settings_suffice = !ways.empty();
  keep(more_cards(now, {"", "", now.work}));
  if (!settings_suffice && !lighter.empty()) keep(more_cards(now, lighter.back()));
  keep(other_cards(now));
  return ways;
}

}  // namespace planner
