#include "planner/search/better_buys.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "planner/hardware/machine_model.h"
#include "planner/search/evaluate.h"
#include "planner/search/offers.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::format_percent;
using reports::name_of;

/// The share of the plan's price below which a slower machine is worth offering.
constexpr double kMuchCheaper = 0.75;
/// Prefill that is slower than this share of the plan's is a catch.
constexpr double kSlowPrefill = 0.67;

/// An offer with its throughput per total cost of ownership.
struct Buy {
  Offer offer;
  double value = 0;

  /// Higher is better.
  std::pair<bool, double> merit() const { return {!offer.is_below_reading_speed(), value}; }
};

double value_of(const Plan& plan) {
  return plan.estimate.throughput().value_or(0) / std::max(plan.cost.ownership.total(), 1e-9);
}

Buy buy_of(Offer offer, OperatingConditions conditions, const Catalog& catalog) {
  conditions.workload = offer.workload;
  offer.build.circuit = conditions.circuit;
  const double value = value_of(evaluate(offer.build, conditions, catalog));
  return {std::move(offer), value};
}

bool is_worth_offering(const Buy& buy, const Plan& plan) {
  if (!plan.is_feasible()) return true;
  if (!plan.total_price || buy.offer.is_below_reading_speed()) return false;
  if (plan.estimate.is_below_reading_speed()) return true;
  if (plan.objective == Objective::price && buy.offer.price < *plan.total_price) return true;
  if (plan.objective == Objective::speed && buy.offer.throughput() > plan.estimate.throughput()) return true;
  return buy.offer.price < kMuchCheaper * *plan.total_price || buy.value > value_of(plan);
}

/// The best of each maker, because their software differs.
std::vector<Buy> ready_made_buys(const std::vector<Part>& ready_made, const Catalog& catalog, const Plan& plan) {
  std::map<reports::GpuVendor, Buy> best;
  for (Offer& offer : ready_made_offers(ready_made, plan.conditions)) {
    const Buy buy = buy_of(std::move(offer), plan.conditions, catalog);
    if (!is_worth_offering(buy, plan)) continue;
    Buy& listed = best.try_emplace(buy.offer.card().spec->vendor, buy).first->second;
    if (buy.merit() > listed.merit()) listed = buy;
  }
  std::vector<Buy> buys;
  buys.reserve(best.size());
  for (auto& [vendor, buy] : best) buys.push_back(std::move(buy));
  return buys;
}

/// Leaves out the cards that hold the whole model, since the plan has weighed those.
void keep_cards_that_offload(const Workload& workload, SearchSpace& space) {
  std::erase_if(space[Kind::gpu], [&workload](const Option& cards) {
    Hardware hardware;
    hardware[Kind::gpu] = cards.items;
    return hardware.one(Kind::gpu)->spec == nullptr || !memory_fit(hardware, workload).is_offloaded();
  });
}

/// The best offloading build within the budget of `conditions`, if it is worth offering.
std::optional<Buy> search_offloading(const SearchSpace& space, const OperatingConditions& conditions,
                                     const Catalog& catalog, const Plan& plan) {
  // The fastest platform for offloading costs many times the usual one, so speed is not sought.
  const Objective objective = plan.objective == Objective::price ? Objective::price : Objective::value;
  const auto found = search(space, conditions, goal_for(objective));
  if (!found) return std::nullopt;
  Offer offer = offer_of(*found, conditions, plan.conditions.workload);
  if (std::ranges::any_of(offer.build.parts, [](const Part& part) { return !part.unit_price; })) return std::nullopt;
  if (conditions.budget != plan.conditions.budget)
    offer.recipe.flags.emplace_back("--budget", fmt::format("{:.0f}", std::ceil(offer.price)));
  offer.recipe.flags.emplace_back("--optimize", name_of(objective));
  Buy buy = buy_of(std::move(offer), conditions, catalog);
  if (!is_worth_offering(buy, plan)) return std::nullopt;
  return buy;
}

std::optional<Buy> offloading_buy(Requirements requirements, const Catalog& catalog, const Plan& plan) {
  const auto workload = with_offloading(plan.conditions.workload);
  if (!workload || plan.conditions.workload.may_use_host_ram()) return std::nullopt;
  OperatingConditions conditions = plan.conditions;
  conditions.workload = *workload;
  // The point of offloading is to buy few cards.
  requirements.max_gpus = 0;
  CatalogOptions options(requirements, catalog);
  keep_cards_that_offload(*workload, options.space);
  auto buy = search_offloading(options.space, conditions, catalog, plan);
  if (!buy && plan.is_feasible() && plan.total_price)
    buy = search_offloading(options.space, with_budget(conditions, kMuchCheaper * *plan.total_price), catalog, plan);
  // The user's own --gpu may name one maker's card.
  if (buy && std::ranges::count(requirements.fixed, Kind::gpu, &Part::kind) > 0)
    std::erase_if(buy->offer.recipe.flags, [](const auto& flag) { return flag.first == "--gpu"; });
  return buy;
}

void add_prefill_catch(const Offer& offer, const Plan& plan, std::vector<std::string>& catches) {
  if (!offer.estimate.latency) return;
  const double prefill = offer.estimate.latency->prefill_throughput;
  if (!plan.is_feasible() || !plan.estimate.latency)
    return catches.push_back(fmt::format("prefill at {} tokens/s", reports::format_number(prefill)));
  const double share = prefill / plan.estimate.latency->prefill_throughput;
  if (share < kSlowPrefill) catches.push_back(fmt::format("prefill takes {:.1f} times as long", 1 / share));
}

std::string describe_catches(const Offer& offer, const Plan& plan) {
  std::vector<std::string> catches;
  if (offer.is_below_reading_speed()) catches.emplace_back("below reading speed");
  add_prefill_catch(offer, plan, catches);
  if (!offer.estimate.machine_model.runs_cuda()) catches.emplace_back("no CUDA");
  if (offer.workload.precision != plan.conditions.workload.precision)
    catches.push_back("in " + name_of(offer.workload.precision));
  if (!offer.estimate.validated) catches.emplace_back("no published run checks this speed");
  if (!offer.warnings.empty()) catches.push_back("warnings: " + reports::join(offer.warnings));
  return reports::join(catches);
}

/// The catches that weigh most, for a line that has little room.
std::string drawbacks_of(const Offer& offer, const Plan& plan) {
  std::vector<std::string> drawbacks;
  if (offer.is_below_reading_speed()) drawbacks.emplace_back("slow to read");
  if (!offer.estimate.machine_model.runs_cuda()) drawbacks.emplace_back("no CUDA");
  if (offer.kind != OfferKind::ready_made) drawbacks.emplace_back("needs --offload");
  if (offer.workload.precision != plan.conditions.workload.precision)
    drawbacks.push_back("in " + name_of(offer.workload.precision));
  const auto& own = plan.estimate.latency;
  if (own && offer.estimate.latency &&
      offer.estimate.latency->prefill_throughput < kSlowPrefill * own->prefill_throughput)
    drawbacks.emplace_back("slow prefill");
  if (!offer.estimate.validated) drawbacks.emplace_back("speed unchecked");
  if (offer.kind == OfferKind::ready_made) drawbacks.emplace_back("cannot be upgraded");
  return reports::join(drawbacks);
}

Alternative alternative_of(const Buy& buy, const Plan& plan) {
  const Offer& offer = buy.offer;
  Alternative alternative{.kind = name_of(offer.kind),
                          .drawbacks = drawbacks_of(offer, plan),
                          .build = offer.build,
                          .total_price = offer.price,
                          .throughput = offer.throughput(),
                          .name = offer.name,
                          .recipe = offer.recipe};
  std::vector<std::string> phrases;
  if (plan.is_feasible() && plan.total_price > 0.0 && value_of(plan) > 0) {
    alternative.relative_value = buy.value / value_of(plan);
    phrases.push_back(fmt::format("{} of the price and {} of the throughput",
                                  format_percent(offer.price / *plan.total_price),
                                  format_percent(offer.throughput() / plan.estimate.throughput().value_or(1))));
  }
  if (std::string catches = describe_catches(offer, plan); !catches.empty()) phrases.push_back(std::move(catches));
  alternative.reason = reports::join(phrases, "; ");
  return alternative;
}

}  // namespace

void add_better_buys(const Requirements& requirements, const std::vector<Part>& ready_made, const Catalog& catalog,
                     Plan& plan) {
  const bool builds_on_own_parts = std::ranges::any_of(requirements.fixed, &Part::owned);
  if (!plan.conditions.workload.is_serving() || builds_on_own_parts || requirements.later_gpus > 0) return;
  std::vector<Buy> buys = ready_made_buys(ready_made, catalog, plan);
  if (auto buy = offloading_buy(requirements, catalog, plan)) buys.push_back(*std::move(buy));
  std::ranges::stable_sort(buys, std::greater{}, &Buy::merit);
  for (const Buy& buy : buys) plan.alternatives.push_back(alternative_of(buy, plan));
  if (plan.is_feasible() || buys.empty()) return;
  const Offer& best = buys.front().offer;
  plan.findings.front().remedy += fmt::format(" Or see the alternatives: {} runs it.", best.name);
}

}  // namespace planner
