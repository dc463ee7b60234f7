#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "planner/catalog/local_prices.h"
#include "planner/search/offers.h"

namespace planner {

enum class RankOrder { value, price, speed };
inline std::vector<std::string> names_of(RankOrder /*tag*/) { return {"value", "price", "speed"}; }

/// What `gpuplan rank` is asked. The parts must outlive it.
struct RankRequest {
  const Catalog& catalog;
  const std::vector<Part>& ready_made;
  OperatingConditions conditions;
  bool allow_used = false;
  /// Each build is the cheapest that is feasible, even if a costlier one would avoid a warning.
  bool seeks_lowest_price = false;
};

/// Every machine that runs the workload within the budget.
struct Ranking {
  OperatingConditions conditions;
  RankOrder order = RankOrder::value;
  std::chrono::sys_days today;
  /// In that order.
  std::vector<Offer> offers;
  std::vector<reports::Finding> findings;
  std::vector<std::string> assumptions;
  std::optional<LocalPrices> local_prices;

  /// The first in any order. There must be an offer.
  const Offer& best_by(RankOrder by) const;
  /// Whether no other machine is at least as cheap and as fast, and better in one of the two.
  bool is_unbeaten(const Offer& offer) const;
  /// Empty for a price without a date.
  std::optional<int> price_age_days(const Offer& offer) const;
  bool has_old_price(const Offer& offer) const;
};

/// The ready-made machines, and for each chip on sale the cheapest build with the fewest cards that hold
/// the workload and meet its targets. Where one card does not hold a language model, there are also builds of one card
/// and host RAM.
std::vector<Offer> all_offers(const RankRequest& request);

Ranking rank_machines(const RankRequest& request, RankOrder order, std::chrono::sys_days today);

/// The error for a request that no machine meets, with what to try instead.
reports::Finding explain_empty_ranking(const RankRequest& request);

}  // namespace planner
