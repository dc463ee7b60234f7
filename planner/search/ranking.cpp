#include "planner/search/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "planner/catalog/constants.h"
#include "planner/catalog/dates.h"
#include "planner/hardware/machine_model.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using reports::GpuSpec;
using reports::Severity;

/// The card with the most VRAM of each chip on sale.
std::vector<const Part*> one_card_of_each_chip(const RankRequest& request) {
  std::vector<const Part*> cards;
  for (const Part& part : request.catalog.parts) {
    const bool is_on_sale = part.unit_price && (request.allow_used || !part.used);
    if (part.spec == nullptr || !is_on_sale || part.has_unified_memory()) continue;
    const auto listed = std::ranges::find(cards, part.spec, &Part::spec);
    if (listed == cards.end()) {
      cards.push_back(&part);
    } else if (part.gb > (*listed)->gb) {
      *listed = &part;
    }
  }
  return cards;
}

MemoryFit fit_on(const Part& card, int count, const Workload& workload) {
  const std::array cards{Item{&card, count}};
  Hardware hardware;
  hardware[Kind::gpu] = cards;
  return memory_fit(hardware, workload);
}

/// Zero if no number of them does.
int fewest_cards_that_hold(const Part& card, Workload workload) {
  if (workload.is_serving()) workload.offload = false;
  for (int count = 1; count <= kMaxCards; ++count) {
    if (!find_conflict(workload, workload.parallel.value_or(Parallelism::data), count).empty()) continue;
    if (fit_on(card, count, workload).fits == true) return count;
  }
  return 0;
}

/// The builds with one number of cards of one chip.
class ChipBuilds {
 public:
  ChipBuilds(const RankRequest& request, const GpuSpec& chip, int cards, const Workload& workload)
      : asked_(request.conditions.workload),
        conditions_(request.conditions),
        // A ready-made machine has no hard disk either.
        options_({.gpus = cards, .chip = &chip, .allow_used = request.allow_used, .bulk_gb = 0}, request.catalog) {
    conditions_.workload = workload;
  }

  /// The one that gpuplan designs for this objective.
  std::optional<Offer> best_for(Objective objective) const {
    auto offer = find(goal_for(objective));
    if (offer) offer->recipe.flags.emplace_back("--optimize", reports::name_of(objective));
    return offer;
  }

  /// Whatever the rules warn of. No flags lead to it.
  std::optional<Offer> cheapest_feasible() const { return find(kCheapestFeasible); }

 private:
  std::optional<Offer> find(const Goal& goal) const {
    const auto found = search(options_.space, conditions_, goal);
    if (!found) return std::nullopt;
    Offer offer = offer_of(*found, conditions_, asked_);
    offer.recipe.flags.emplace_back("--bulk", "0");
    return offer;
  }

  const Workload& asked_;
  OperatingConditions conditions_;
  CatalogOptions options_;
};

void add_if_found(std::optional<Offer> offer, std::vector<Offer>& offers) {
  if (offer) offers.push_back(*std::move(offer));
}

/// Here the platform sets the speed, so one with more memory channels or cores is listed beside the cheapest.
void add_offloading_builds(const ChipBuilds& builds, std::vector<Offer>& offers) {
  constexpr double kMuchFaster = 1.25;
  const auto cheapest = builds.best_for(Objective::price);
  if (!cheapest) return;
  offers.push_back(*cheapest);
  auto best = builds.best_for(Objective::value);
  if (!best || best->throughput() <= kMuchFaster * cheapest->throughput()) return;
  if (best->name == cheapest->name)
    best->name += fmt::format(", {:g} cores", best->estimate.machine_model.host.cores.value_or(0));
  offers.push_back(*std::move(best));
}

/// A target can take more cards than hold the workload.
std::optional<Offer> with_fewest_cards(const RankRequest& request, const Part& card, int fewest,
                                       const Workload& workload) {
  const int most = workload.targets.any() ? kMaxCards : fewest;
  for (int cards = fewest; cards <= most; ++cards) {
    if (!find_conflict(workload, workload.parallel.value_or(Parallelism::data), cards).empty()) continue;
    const ChipBuilds builds(request, *card.spec, cards, workload);
    if (auto offer = request.seeks_lowest_price ? builds.cheapest_feasible() : builds.best_for(Objective::price))
      return offer;
  }
  return std::nullopt;
}

void add_builds(const RankRequest& request, const Part& card, std::vector<Offer>& offers) {
  const auto workload = workload_for(*card.spec, request.conditions.workload);
  if (!workload) return;
  const int cards = fewest_cards_that_hold(card, *workload);
  if (cards > 0) add_if_found(with_fewest_cards(request, card, cards, *workload), offers);
  const auto offloading = with_offloading(*workload);
  if (cards == 1 || !offloading) return;
  const ChipBuilds builds(request, *card.spec, 1, *offloading);
  if (request.seeks_lowest_price) return add_if_found(builds.cheapest_feasible(), offers);
  add_offloading_builds(builds, offers);
}

/// Lower is better. Value puts a machine that is too slow to read along with after every one that is not.
std::tuple<bool, double, double> sort_key(const Offer& offer, RankOrder order) {
  if (order == RankOrder::price) return {false, offer.price, -offer.throughput()};
  if (order == RankOrder::speed) return {false, -offer.throughput(), offer.price};
  return {offer.is_below_reading_speed(), offer.price / offer.throughput(), offer.price};
}

void check_reading_speed(Ranking& ranking) {
  if (ranking.conditions.workload.targets.user_speed || !ranking.best_by(RankOrder::value).is_below_reading_speed())
    return;
  ranking.findings.push_back(
      {.code = "below_reading_speed",
       .severity = Severity::warning,
       .message =
           fmt::format("Every machine is below reading speed, {:g} tokens/s for each user.", constants().reading_speed),
       .remedy = "Try a smaller --precision, a mixture of experts, or a larger budget."});
}

void check_price_ages(Ranking& ranking) {
  const auto old = std::ranges::count_if(ranking.offers, [&](const Offer& row) { return ranking.has_old_price(row); });
  if (old == 0) return;
  const bool wins = std::ranges::any_of(std::array{RankOrder::value, RankOrder::price, RankOrder::speed},
                                        [&](RankOrder order) { return ranking.has_old_price(ranking.best_by(order)); });
  ranking.findings.push_back(
      {.code = "price_stale",
       .severity = wins ? Severity::warning : Severity::note,
       .message = fmt::format("{} of {} prices are over {:.0f} days old, and may be far too low.", old,
                              ranking.offers.size(), constants().stale_days),
       .remedy = "Get quotes, and give them with --prices FILE."});
}

}  // namespace

const Offer& Ranking::best_by(RankOrder by) const {
  return *std::ranges::min_element(offers, {}, [by](const Offer& offer) { return sort_key(offer, by); });
}

bool Ranking::is_unbeaten(const Offer& offer) const {
  return std::ranges::none_of(offers, [&offer](const Offer& other) {
    const bool is_no_worse = other.price <= offer.price && other.throughput() >= offer.throughput();
    return is_no_worse && (other.price < offer.price || other.throughput() > offer.throughput());
  });
}

std::optional<int> Ranking::price_age_days(const Offer& offer) const {
  const auto date = offer.price_date();
  if (!date) return std::nullopt;
  return static_cast<int>((today - parse_date(*date, offer.name)).count());
}

bool Ranking::has_old_price(const Offer& offer) const {
  return price_age_days(offer).value_or(0) > constants().stale_days;
}

std::vector<Offer> all_offers(const RankRequest& request) {
  std::vector<Offer> offers = ready_made_offers(request.ready_made, request.conditions);
  for (const Part* card : one_card_of_each_chip(request)) add_builds(request, *card, offers);
  return offers;
}

Ranking rank_machines(const RankRequest& request, RankOrder order, std::chrono::sys_days today) {
  Ranking ranking{.conditions = request.conditions, .order = order, .today = today, .offers = all_offers(request)};
  if (ranking.offers.empty()) {
    ranking.findings.push_back(explain_empty_ranking(request));
    return ranking;
  }
  std::ranges::stable_sort(ranking.offers, {}, [order](const Offer& offer) { return sort_key(offer, order); });
  check_reading_speed(ranking);
  check_price_ages(ranking);
  return ranking;
}

}  // namespace planner
