// What to try when no machine runs the workload. ranking.h declares `explain_empty_ranking`.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/search/options.h"
#include "planner/search/ranking.h"
#include "planner/search/speed_checks.h"
#include "planner/search/variants.h"
#include "planner/workload/targets.h"
#include "reports/support/text.h"

namespace planner {
namespace {

std::optional<Offer> cheapest_offer(RankRequest request) {
  request.seeks_lowest_price = true;
  const std::vector<Offer> offers = all_offers(request);
  if (offers.empty()) return std::nullopt;
  return std::ranges::min(offers, {}, &Offer::price);
}

std::string describe_way(const std::string& flags, const Offer& offer, const Currency& currency) {
  return fmt::format("{} ({}, {})", flags, offer.name, format_money(offer.price, currency));
}

/// Ends with llama.cpp's smallest types, because a ranking has no other way left to offer.
std::vector<Variant> smaller_workloads(const Workload& asked) {
  std::vector<Variant> variants = memory_saving_variants(asked);
  if (!asked.is_serving()) return variants;
  // A ranking has offloading builds already, and a smaller cache seldom decides.
  std::erase_if(variants, [&](const Variant& variant) { return variant.workload.precision == asked.precision; });
  if (auto variant = asked.targets.any() ? other_stack(asked) : std::nullopt)
    variants.insert(variants.begin(), *std::move(variant));
  auto gguf = as_gguf(asked);
  if (!gguf) return variants;
  gguf->precision_given = true;
  for (const Precision precision : {Precision::q4_k_m, Precision::q3_k_m, Precision::q2_k}) {
    const auto is_listed = [precision](const Variant& variant) { return variant.workload.precision == precision; };
    if (bits_of(precision).body >= bits_of(asked.precision).body || std::ranges::any_of(variants, is_listed)) continue;
    gguf->precision = precision;
    variants.push_back({.flags = "--precision " + reports::name_of(precision), .workload = *gguf});
  }
  return variants;
}

/// The build or ready-made machine within the budget that comes nearest to the targets.
std::optional<Offer> nearest_offer(const RankRequest& request) {
  const Workload& asked = request.conditions.workload;
  OperatingConditions relaxed = request.conditions;
  relaxed.workload = without_targets(asked);
  std::vector<Offer> offers = ready_made_offers(request.ready_made, relaxed);
  const CatalogOptions options({.max_gpus = kMaxCards, .allow_used = request.allow_used, .bulk_gb = 0},
                               request.catalog);
  if (const auto found = search_nearest(options.space, request.conditions))
    offers.push_back(offer_of(*found, request.conditions, asked));
  if (offers.empty()) return std::nullopt;
  return std::ranges::max(offers, {}, [&asked](const Offer& offer) {
    return attainment(asked, offer.throughput(), offer.estimate.latency);
  });
}

/// The least intrusive change of the workload with which some machine runs it. Empty if there is none.
std::string first_smaller_workload(const RankRequest& request) {
  RankRequest changed = request;
  for (const Variant& variant : smaller_workloads(request.conditions.workload)) {
    changed.conditions.workload = variant.workload;
    if (const auto offer = cheapest_offer(changed))
      return describe_way(variant.flags, *offer, *request.conditions.currency);
  }
  return "";
}

}  // namespace

reports::Finding explain_empty_ranking(const RankRequest& request) {
  const Currency& currency = *request.conditions.currency;
  reports::Finding error{.code = "vram_insufficient",
                         .severity = reports::Severity::error,
                         .message = "No machine in the catalog holds this workload on this circuit."};
  std::vector<std::string> ways;
  RankRequest unlimited = request;
  unlimited.conditions.budget.reset();
  if (const auto offer = request.conditions.budget ? cheapest_offer(unlimited) : std::nullopt) {
    error.code = "over_budget";
    error.message = "No machine that runs this workload fits the budget.";
    ways.push_back(fmt::format("--budget {:.0f} ({})", std::ceil(offer->price), offer->name));
  }
  const Workload& workload = request.conditions.workload;
  if (const auto offer = workload.targets.any() ? nearest_offer(request) : std::nullopt) {
    error.code = "target_missed";
    error.message =
        fmt::format("No machine{} meets the target.", request.conditions.budget ? " within the budget" : "");
    ways.push_back(describe_way(reachable_targets(workload, offer->estimate), *offer, currency));
  }
  RankRequest with_used = request;
  with_used.allow_used = true;
  if (const auto offer = request.allow_used ? std::nullopt : cheapest_offer(with_used))
    ways.push_back(describe_way("--used", *offer, currency));
  if (std::string way = first_smaller_workload(request); !way.empty()) ways.push_back(std::move(way));
  error.remedy = "Each of these finds one: " + reports::join(ways, "; ") + ".";
  if (ways.empty()) error.remedy = "Choose a smaller model, context or batch, or fewer users.";
  return error;
}

}  // namespace planner
