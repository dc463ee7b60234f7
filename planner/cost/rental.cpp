#include "planner/cost/rental.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "planner/catalog/constants.h"
#include "planner/hardware/setup.h"
#include "reports/support/units.h"

namespace planner {
namespace {

constexpr const char* kApi = "Per-token API";
constexpr const char* kQuote = "Your price";

bool is_colab(const CloudOffer& offer) { return offer.market >= Market::colab; }

std::string kind_of(const CloudOffer& offer) {
  constexpr std::array kTitles{"Large cloud", "GPU cloud", "Marketplace", "Colab", "Colab, free"};
  return kTitles.at(static_cast<size_t>(offer.market)) + std::string(offer.spot ? ", spot" : "");
}

/// The speeds of rented machines, which are taken to be cooled and fed well.
class Speeds {
 public:
  explicit Speeds(const Conditions& conditions)
      : work_(conditions.work), least_gb_(conditions.min_vram_gb.value_or(0)) {
    work_.parallel.reset();
    // The offers do not say how much host RAM they have.
    work_.offload = false;
  }

  /// Nothing if the work does not fit.
  std::optional<double> of(const reports::GpuSpec& spec, int gpus) {
    const auto [known, added] = known_.try_emplace({&spec, gpus});
    if (!added || spec.vram_gb < least_gb_) return known->second;
    const Setup setup = setup_of(reference_card(spec), gpus);
    if (const Fit fit = fit_of(work_, setup); setup.rates && fit.fits == true)
      known->second = predict(work_, setup, fit.parallel).throughput();
    return known->second;
  }

 private:
  Work work_;
  double least_gb_;
  std::map<std::pair<const reports::GpuSpec*, int>, std::optional<double>> known_;
};

/// Colab gives one runtime at a time, and ends it after some hours.
void apply_colab_limits(const Conditions& conditions, Rental& rental) {
  const Renting& renting = conditions.renting;
  if (conditions.work.is_serving() && conditions.work.users > 1) {
    rental.ruled_out = "a notebook cannot serve several users";
    return;
  }
  const double restart = renting.restart_minutes / 60;
  if (const double run = renting.run_hours.value_or(0) * rental.hours; run > renting.colab_run_hours) {
    if (!renting.can_resume || restart >= renting.colab_run_hours) {
      rental.ruled_out = fmt::format("a job takes {} h there, and a run ends after {} h", reports::format_short(run, 1),
                                     reports::format_short(renting.colab_run_hours));
      return;
    }
    const double restarts = std::ceil((run - renting.colab_run_hours) / (renting.colab_run_hours - restart));
    rental.pieces = 1 + static_cast<int>(std::min(restarts, 1e9));
    rental.hours *= 1 + restarts * restart / run;
  }
  const double needed = rental.hours * 24 * conditions.utilization;
  const double offered = rental.offer->market == Market::colab_free ? renting.colab_free_hours : 24;
  rental.rent.most_utilization = std::min(1.0, offered / (rental.hours * 24));
  if (needed > offered) {
    rental.ruled_out = fmt::format("a day's work takes {} h there, and it gives {} h", reports::format_short(needed, 1),
                                   reports::format_short(offered));
  }
}

Rental rental_of(const CloudOffer& offer, int gpus, std::optional<double> speed, double throughput,
                 const Conditions& conditions) {
  const Renting& renting = conditions.renting;
  const auto local = [&](double usd) { return convert(usd, us_dollar(), *conditions.currency); };
  Rental rental{kind_of(offer), offer, gpus, local(offer.usd_per_gpu_hour)};
  if (!speed) {
    rental.ruled_out = "the work fits on none of its machines";
    return rental;
  }
  rental.throughput = *speed;
  rental.hours = throughput / *speed * (offer.spot ? 1 + renting.spot_loss : 1);
  if (offer.spot && !renting.can_resume) rental.ruled_out = "it can be interrupted, and the job cannot resume";
  if (is_colab(offer)) apply_colab_limits(conditions, rental);
  const double egress = offer.market == Market::large_cloud ? local(constants().egress_usd_per_gb) : 0;
  rental.rent.per_hour = rental.per_gpu_hour * rental.gpu_hours();
  rental.rent.standing_per_day = is_colab(offer) ? 0 : standing_cost(renting, egress);
  return rental;
}

bool is_wanted(const Rental& rental, Against against) {
  if (against == Against::any) return true;
  if (!rental.offer) return against == Against::api && rental.kind == kApi;
  const CloudOffer& offer = *rental.offer;
  switch (against) {
    case Against::on_demand:
      return !offer.spot && offer.market <= Market::gpu_cloud;
    case Against::large_cloud:
      return !offer.spot && offer.market == Market::large_cloud;
    case Against::marketplace:
      return !offer.spot && offer.market == Market::marketplace;
    case Against::spot:
      return offer.spot;
    default:
      return against == Against::colab && is_colab(offer);
  }
}

}  // namespace

double standing_cost(const Renting& renting, double per_egress_gb) {
  const double monthly =
      renting.storage_gb * renting.per_gb_month + renting.egress_gb * renting.per_egress_gb.value_or(per_egress_gb);
  return monthly * 12 / kDaysPerYear;
}

std::vector<Rental> rentals_for(double throughput, const Conditions& conditions, const Catalog& catalog) {
  // Those that can do the work by cost, then those that cannot by how near they come.
  const auto rank = [&conditions](const Rental& rental) {
    const bool out = !rental.ruled_out.empty();
    return std::pair(out, out ? -rental.throughput : rental.rent.per_day(std::max(conditions.utilization, 1e-9)));
  };
  Speeds speeds(conditions);
  std::vector<Rental> rentals;
  const auto& specs = reports::gpu_specs();
  for (const CloudOffer& offer : catalog.offers) {
    const auto spec = std::ranges::find(specs, offer.gpu, &reports::GpuSpec::name);
    if (spec == specs.end()) continue;
    for (const int gpus : offer.gpus) {
      Rental rental = rental_of(offer, gpus, speeds.of(*spec, gpus), throughput, conditions);
      const auto same = std::ranges::find(rentals, rental.kind, &Rental::kind);
      if (same == rentals.end()) {
        rentals.push_back(std::move(rental));
      } else if (rank(rental) < rank(*same)) {
        *same = std::move(rental);
      }
    }
  }
  const Renting& renting = conditions.renting;
  if (renting.api_per_million)
    rentals.push_back({.kind = kApi, .rent = {throughput * 3600 / 1e6 * *renting.api_per_million}});
  if (renting.per_hour)
    rentals.push_back(
        {.kind = kQuote, .rent = {*renting.per_hour, renting.standing_costs_given ? standing_cost(renting, 0) : 0}});
  std::ranges::stable_sort(rentals, {}, rank);
  return rentals;
}

const Rental* chosen_rental(const std::vector<Rental>& rentals, const Renting& renting) {
  const auto found = std::ranges::find_if(rentals, [&renting](const Rental& rental) {
    return renting.per_hour ? rental.kind == kQuote : rental.ruled_out.empty() && is_wanted(rental, renting.against);
  });
  return found == rentals.end() ? nullptr : &*found;
}

}  // namespace planner
