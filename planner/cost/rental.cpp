#include "planner/cost/rental.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "planner/catalog/constants.h"
#include "planner/hardware/machine_model.h"
#include "planner/workload/targets.h"
#include "reports/support/units.h"

namespace planner {
namespace {

constexpr const char* kApi = "Per-token API";
constexpr const char* kQuote = "Your price";

bool is_colab(const CloudOffer& offer) { return offer.market >= Market::colab; }

std::string kind_of(const CloudOffer& offer) {
  constexpr std::array kTitles{"Large cloud", "GPU cloud", "Marketplace", "Colab", "Colab, free"};
  std::string kind = kTitles.at(static_cast<size_t>(offer.market));
  if (offer.spot) kind += ", spot";
  return kind;
}

struct CloudSpeed {
  double throughput = 0;
  bool meets_targets = true;
};

/// Predicts and caches the speed of rented machines, assuming no thermal throttling and no input bottleneck.
class CloudThroughput {
 public:
  explicit CloudThroughput(const OperatingConditions& conditions)
      : workload_(conditions.workload), min_vram_gb_(conditions.min_vram_gb.value_or(0)) {
    workload_.parallel.reset();
    // The offers do not say how much host RAM they have.
    workload_.offload = false;
    workload_.gpu_layers.reset();
    workload_.cpu_moe_layers.reset();
  }

  /// Empty if the workload does not fit.
  std::optional<CloudSpeed> of(const reports::GpuSpec& spec, int gpus) {
    const auto [entry, is_new] = cache_.try_emplace({&spec, gpus});
    if (!is_new || spec.vram_gb < min_vram_gb_) return entry->second;
    const MachineModel machine = machine_model_of(reference_card(spec), gpus);
    if (const MemoryFit fit = fit_of(workload_, machine); machine.rates && fit.fits == true) {
      const double throughput = predict(workload_, machine, fit).throughput();
      entry->second = {throughput, attainment(workload_, machine, fit, throughput) >= 1};
    }
    return entry->second;
  }

 private:
  Workload workload_;
  double min_vram_gb_;
  std::map<std::pair<const reports::GpuSpec*, int>, std::optional<CloudSpeed>> cache_;
};

/// Colab ends a session after some hours, so a long job pays for restarts. Returns false if the job cannot finish.
bool split_into_sessions(const RentalSettings& rental_settings, double own_job_hours, Rental& rental) {
  const double job_hours = rental_settings.run_hours.value_or(own_job_hours) * rental.hours;
  const double session_hours = rental_settings.colab_run_hours;
  const double restart_hours = rental_settings.restart_minutes / 60;
  if (job_hours <= session_hours) return true;
  if (!rental_settings.can_resume || restart_hours >= session_hours) {
    rental.ruled_out = fmt::format("a job takes {} h there, and a run ends after {} h",
                                   reports::format_short(job_hours, 1), reports::format_short(session_hours));
    return false;
  }
  const double restarts = std::ceil((job_hours - session_hours) / (session_hours - restart_hours));
  rental.sessions = 1 + static_cast<int>(std::min(restarts, 1e9));
  rental.hours *= 1 + restarts * restart_hours / job_hours;
  return true;
}

/// Colab gives one runtime at a time, so a day's work must fit in the hours that it offers in a day.
void apply_daily_limit(const OperatingConditions& conditions, Rental& rental) {
  const double needed = rental.hours * 24 * conditions.utilization;
  const double offered = rental.offer->market == Market::colab_free ? conditions.rental_settings.colab_free_hours : 24;
  rental.rent.max_utilization = std::min(1.0, offered / (rental.hours * 24));
  if (needed > offered) {
    rental.ruled_out = fmt::format("a day's work takes {} h there, and it gives {} h", reports::format_short(needed, 1),
                                   reports::format_short(offered));
  }
}

void apply_colab_limits(const OperatingConditions& conditions, double own_job_hours, Rental& rental) {
  if (conditions.workload.is_serving() && conditions.workload.users > 1) {
    rental.ruled_out = "a notebook cannot serve several users";
    return;
  }
  if (split_into_sessions(conditions.rental_settings, own_job_hours, rental)) apply_daily_limit(conditions, rental);
}

double from_usd(double usd, const OperatingConditions& conditions) {
  return convert(usd, us_dollar(), *conditions.currency);
}

double fixed_cost_of_offer(const CloudOffer& offer, const OperatingConditions& conditions) {
  if (is_colab(offer)) return 0;
  if (offer.market != Market::large_cloud) return fixed_cost_per_day(conditions.rental_settings, 0);
  return fixed_cost_per_day(conditions.rental_settings, from_usd(constants().egress_usd_per_gb, conditions));
}

/// Restarts, lost work and a daily limit make a job take longer than the cards' speed alone would.
void time_job(const OperatingConditions& conditions, double own_job_s, Rental& rental) {
  rental.job_s = own_job_s * rental.hours;
  if (rental.offer->market == Market::colab_free)
    *rental.job_s *= 24 / std::max(conditions.rental_settings.colab_free_hours, 1e-3);
  if (rental.ruled_out.empty() && rental.job_s > conditions.workload.targets.deadline_s.value_or(INFINITY))
    rental.ruled_out =
        fmt::format("the job takes {} there, past the deadline", reports::format_duration(*rental.job_s));
}

Rental rental_of(const CloudOffer& offer, int gpus, std::optional<CloudSpeed> speed, double own_throughput,
                 const OperatingConditions& conditions) {
  Rental rental{.kind = kind_of(offer),
                .offer = offer,
                .gpus = gpus,
                .per_gpu_hour = from_usd(offer.usd_per_gpu_hour, conditions)};
  if (!speed) {
    rental.ruled_out = "the workload fits on none of its machines";
    return rental;
  }
  rental.throughput = speed->throughput;
  rental.hours = own_throughput / speed->throughput;
  if (offer.spot) {
    rental.hours *= 1 + conditions.rental_settings.spot_loss;
    if (!conditions.rental_settings.can_resume) rental.ruled_out = "it can be interrupted, and the job cannot resume";
  }
  const auto own_job_s = job_seconds(conditions.workload, own_throughput);
  if (is_colab(offer)) apply_colab_limits(conditions, own_job_s.value_or(0) / 3600, rental);
  if (own_job_s) time_job(conditions, *own_job_s, rental);
  if (rental.ruled_out.empty() && !speed->meets_targets) rental.ruled_out = "it misses the target";
  rental.rent.per_hour = rental.per_gpu_hour * rental.gpu_hours();
  rental.rent.fixed_per_day = fixed_cost_of_offer(offer, conditions);
  return rental;
}

/// Adds the per-token API and the user's own quote, if their prices were given.
void add_user_prices(double throughput, const RentalSettings& rental_settings, std::vector<Rental>& rentals) {
  if (rental_settings.api_per_million)
    rentals.push_back({.kind = kApi, .rent = {.per_hour = throughput * 3600 / 1e6 * *rental_settings.api_per_million}});
  if (rental_settings.per_hour) {
    Rent rent{.per_hour = *rental_settings.per_hour};
    if (rental_settings.fixed_costs_given) rent.fixed_per_day = fixed_cost_per_day(rental_settings, 0);
    rentals.push_back({.kind = kQuote, .rent = rent});
  }
}

/// Lower is better. Usable rentals rank by cost, and after them those that are ruled out rank by throughput.
std::pair<bool, double> rank_of(const Rental& rental, double utilization) {
  if (!rental.ruled_out.empty()) return {true, -rental.throughput};
  return {false, rental.rent.per_day(std::max(utilization, 1e-9))};
}

bool offer_matches(const CloudOffer& offer, RentalBaseline wanted) {
  switch (wanted) {
    case RentalBaseline::on_demand:
      return !offer.spot && offer.market <= Market::gpu_cloud;
    case RentalBaseline::large_cloud:
      return !offer.spot && offer.market == Market::large_cloud;
    case RentalBaseline::marketplace:
      return !offer.spot && offer.market == Market::marketplace;
    case RentalBaseline::spot:
      return offer.spot;
    case RentalBaseline::colab:
      return is_colab(offer);
    default:
      return false;
  }
}

bool can_be_baseline(const Rental& rental, const RentalSettings& rental_settings) {
  if (rental_settings.per_hour) return rental.kind == kQuote;
  if (!rental.ruled_out.empty()) return false;
  if (rental_settings.baseline == RentalBaseline::any) return true;
  if (rental_settings.baseline == RentalBaseline::api) return rental.kind == kApi;
  return rental.offer && offer_matches(*rental.offer, rental_settings.baseline);
}

}  // namespace

double fixed_cost_per_day(const RentalSettings& rental_settings, double per_egress_gb) {
  const double monthly = rental_settings.storage_gb * rental_settings.per_gb_month +
                         rental_settings.egress_gb * rental_settings.per_egress_gb.value_or(per_egress_gb);
  return monthly * 12 / kDaysPerYear;
}

std::vector<Rental> rentals_for(double throughput, const OperatingConditions& conditions, const Catalog& catalog) {
  const auto rank = [&conditions](const Rental& rental) { return rank_of(rental, conditions.utilization); };
  CloudThroughput cloud_throughput(conditions);
  std::vector<Rental> rentals;
  const auto& specs = reports::gpu_specs();
  for (const CloudOffer& offer : catalog.offers) {
    const auto spec = std::ranges::find(specs, offer.gpu, &reports::GpuSpec::name);
    if (spec == specs.end()) continue;
    for (const int gpus : offer.gpus) {
      Rental rental = rental_of(offer, gpus, cloud_throughput.of(*spec, gpus), throughput, conditions);
      const auto same = std::ranges::find(rentals, rental.kind, &Rental::kind);
      if (same == rentals.end()) {
        rentals.push_back(std::move(rental));
      } else if (rank(rental) < rank(*same)) {
        *same = std::move(rental);
      }
    }
  }
  add_user_prices(throughput, conditions.rental_settings, rentals);
  std::ranges::stable_sort(rentals, {}, rank);
  return rentals;
}

const Rental* chosen_rental(const std::vector<Rental>& rentals, const RentalSettings& rental_settings) {
  for (const Rental& rental : rentals) {
    if (can_be_baseline(rental, rental_settings)) return &rental;
  }
  return nullptr;
}

}  // namespace planner
