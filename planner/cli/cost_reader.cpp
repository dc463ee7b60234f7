#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "planner/catalog/constants.h"
#include "planner/catalog/dates.h"
#include "planner/cli/cost_flags.h"
#include "planner/cli/flag_values.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string describe_draw(const OperatingConditions& conditions) {
  const char* busy = conditions.busy_watts ? "as given" : "modelled for this workload";
  std::string idle = "as given";
  if (!conditions.idle_watts) {
    idle = fmt::format("an estimated {:g} W, plus {:g} W per GPU and the PSU's losses", constants().idle_base_w,
                       constants().idle_gpu_w);
  }
  return fmt::format("Power draw while busy is {} (--watts), and while idle {} (--idle-watts)", busy, idle);
}

std::string describe_rental_choice(const RentalSettings& rental_settings) {
  if (!rental_settings.per_hour) {
    return fmt::format(
        "Buying is compared with the cheapest offer of this kind: {} (--rent). Rented GPUs are assumed to be "
        "available, well cooled and never waiting for data",
        name_of(rental_settings.baseline));
  }
  const char* relation = rental_settings.fixed_costs_given ? "plus" : "which is assumed to include";
  return fmt::format("Buying is compared with your cloud price (--cloud-per-hour), {} storage and egress", relation);
}

std::string describe_interruptions(const RentalSettings& rental_settings) {
  std::string duration = "is shorter than any session limit";
  if (rental_settings.run_hours)
    duration = fmt::format("takes {} h on this machine", format_short(*rental_settings.run_hours));
  const char* can = rental_settings.can_resume ? "can" : "cannot";
  return fmt::format(
      "A job {} (--run-hours) and {} resume from a checkpoint (--no-resume). Colab ends a session after {} h "
      "(--colab-limit). Estimates: a restart takes {} minutes (--restart-time), free Colab gives {} h per day "
      "(--colab-free-hours), and spot instances lose {} of their work (--spot-loss)",
      duration, can, format_short(rental_settings.colab_run_hours), format_short(rental_settings.restart_minutes),
      format_short(rental_settings.colab_free_hours), format_percent(rental_settings.spot_loss, 1));
}

/// Reads the cost flags into the conditions, and collects the assumptions that they amount to.
class CostReader {
 public:
  CostReader(const Arguments& arguments, CostMode mode, OperatingConditions& conditions)
      : arguments_(arguments), for_plan_(mode == CostMode::plan), conditions_(conditions) {}

  std::vector<std::string> read() {
    read_utilization();
    const std::optional<Region> region = read_region();
    read_electricity_price(region);
    read_carbon(region.value_or(Region{}));
    read_overheads();
    read_storage_and_egress();
    if (for_plan_) {
      read_rental_choice();
      read_interruptions();
    } else {
      conditions_.rental_settings.per_hour = amount("--cloud-per-hour");
    }
    read_date_and_uncertainty();
    for (const Currency* currency : rates_used_)
      assumptions_.push_back("Amounts are converted at " + describe_rate(*currency));
    return assumptions_;
  }

 private:
  double typical_or_zero(double typical) const { return for_plan_ ? typical : 0; }

  std::string money(double value, int decimals = 0) const {
    return format_money(value, *conditions_.currency, decimals);
  }

  /// Converts to the output currency, and notes the exchange rates that this takes.
  double converted(double value, const Currency& from) {
    const Currency& to = *conditions_.currency;
    if (&from != &to) {
      if (&from != &us_dollar()) rates_used_.insert(&from);
      // A plan already states the rate of its own currency, next to the catalog's prices.
      if (&to != &us_dollar() && !for_plan_) rates_used_.insert(&to);
    }
    return convert(value, from, to);
  }

  std::optional<double> amount(const std::string& flag) {
    const auto text = arguments_.get(flag);
    if (!text) return std::nullopt;
    const Amount given = parse_amount(*text, flag);
    if (given.currency == nullptr) return given.value;
    return converted(given.value, *given.currency);
  }

  double share(const std::string& flag, double fallback) const {
    const auto text = arguments_.get(flag);
    return text ? parse_share(*text, flag) : fallback;
  }

  /// "30", "30h", "15m" or "3d".
  std::optional<double> hours(const std::string& flag) const {
    const auto text = arguments_.get(flag);
    if (!text) return std::nullopt;
    if (text->ends_with('d')) return 24 * parse_number(text->substr(0, text->size() - 1), flag, 0, 1e4);
    if (read_number(*text)) return parse_number(*text, flag, 0, 1e5);
    return parse_seconds(*text, flag) / 3600;
  }

  void read_utilization() {
    const double default_utilization = for_plan_ ? defaults_.utilization : 1;
    conditions_.utilization = share("--utilization", default_utilization);
    conditions_.years = defaults_.years;
    if (const auto text = arguments_.get("--years")) conditions_.years = parse_number(*text, "--years", 0.01, 50);
    conditions_.busy_watts = watts_flag(arguments_, "--watts");
    conditions_.idle_watts = watts_flag(arguments_, "--idle-watts");
    assumptions_.push_back(
        fmt::format("The machine is busy {} of the time (--utilization) for {} years (--years); in the cloud, only "
                    "that work is paid for",
                    format_percent(conditions_.utilization, 1), format_short(conditions_.years)));
    if (for_plan_) assumptions_.push_back(describe_draw(conditions_));
  }

  /// A plan is for the US by default, but `breakeven` assumes no region.
  std::optional<Region> read_region() const {
    if (!for_plan_ && !arguments_.has("--region")) return std::nullopt;
    return require_region(arguments_.get("--region").value_or("US"));
  }

  void read_electricity_price(const std::optional<Region>& region) {
    const auto given = amount("--electricity");
    conditions_.per_kwh = given.value_or(0);
    if (!given && !region) return;
    std::string source;
    if (!given) {
      conditions_.per_kwh = converted(region->usd_per_kwh, us_dollar());
      source = fmt::format(": {} (--region); {}", region->name, region->source);
    }
    assumptions_.push_back(
        fmt::format("Electricity at {} per kWh (--electricity){}", money(conditions_.per_kwh, 3), source));
    if (convert(conditions_.per_kwh, *conditions_.currency, us_dollar()) > kMaxKwhPriceUsd)
      assumptions_.emplace_back("That is far above any region's price. For 12 cents, write --electricity 0.12");
  }

  void read_carbon(const Region& region) {
    std::optional<double>& grams = conditions_.forecast.g_co2_per_kwh;
    std::string source;
    if (const auto text = arguments_.get("--carbon")) {
      grams = parse_number(*text, "--carbon", 0, 5000);
    } else {
      grams = region.g_co2_per_kwh;
      source = fmt::format(": {}; CodeCarbon, for {}", region.name, region.co2_year.value_or(0));
    }
    if (grams) assumptions_.push_back(fmt::format("{:g} g of CO2 per kWh (--carbon){}", *grams, source));
  }

  double read_assembly_cost() {
    const double build_hours = hours("--build-hours").value_or(0);
    const auto rate = amount("--hourly-rate");
    if (build_hours > 0 && !rate) throw InputError("--build-hours needs the cost of an hour. Give --hourly-rate.");
    if (rate && !arguments_.has("--build-hours"))
      throw InputError("--hourly-rate needs the time that assembly takes. Give --build-hours.");
    return build_hours * rate.value_or(0);
  }

  void read_overheads() {
    const double typical_resale = std::round(100 * std::pow(defaults_.value_kept_per_year, conditions_.years)) / 100;
    Overheads& overheads = conditions_.overheads;
    overheads.build_cost = read_assembly_cost();
    overheads.tax = share("--tax", 0);
    overheads.resale = share("--resale", typical_or_zero(typical_resale));
    overheads.upkeep = share("--upkeep", typical_or_zero(defaults_.upkeep));
    overheads.room_cooling = share("--room-cooling", typical_or_zero(defaults_.room_cooling));
    overheads.discount_rate = share("--discount-rate", 0);
    const char* title = for_plan_ ? "Ownership costs (the defaults are estimates)" : "Ownership costs";
    assumptions_.push_back(fmt::format(
        "{}: tax {} (--tax); maintenance {} of the price per year (--upkeep); {} more electricity to cool the room "
        "(--room-cooling); resale at {} of the price (--resale); assembly {} (--build-hours, --hourly-rate); future "
        "payments discounted by {} per year (--discount-rate)",
        title, format_percent(overheads.tax, 1), format_percent(overheads.upkeep, 1),
        format_percent(overheads.room_cooling, 1), format_percent(overheads.resale, 1), money(overheads.build_cost),
        format_percent(overheads.discount_rate, 1)));
  }

  void read_storage_and_egress() {
    RentalSettings& rental_settings = conditions_.rental_settings;
    rental_settings.storage_gb =
        gb_flag(arguments_, "--cloud-storage").value_or(typical_or_zero(defaults_.cloud_storage_gb));
    rental_settings.egress_gb = gb_flag(arguments_, "--egress").value_or(typical_or_zero(defaults_.cloud_egress_gb));
    const auto storage_price = amount("--storage-price");
    rental_settings.per_egress_gb = amount("--egress-price");
    rental_settings.fixed_costs_given = arguments_.has("--cloud-storage") || arguments_.has("--egress");
    if (rental_settings.storage_gb == 0 && rental_settings.egress_gb == 0) {
      assumptions_.emplace_back("Cloud costs: no storage (--cloud-storage) and no egress (--egress)");
      return;
    }
    rental_settings.per_gb_month = storage_price.value_or(converted(defaults_.storage_usd_per_gb_month, us_dollar()));
    const double egress_price =
        rental_settings.per_egress_gb.value_or(converted(defaults_.egress_usd_per_gb, us_dollar()));
    // In a plan, the default price applies only to the offers of large clouds.
    if (!for_plan_) rental_settings.per_egress_gb = egress_price;
    const char* scope = rental_settings.per_egress_gb ? "" : " on large clouds, and free elsewhere";
    assumptions_.push_back(fmt::format(
        "Cloud costs, before tax: {:g} GB of storage (--cloud-storage) at {} per GB per month (--storage-price); {:g} "
        "GB "
        "of egress per month (--egress) at {} per GB{} (--egress-price)",
        rental_settings.storage_gb, money(rental_settings.per_gb_month, 3), rental_settings.egress_gb,
        money(egress_price, 3), scope));
  }

  void read_rental_choice() {
    RentalSettings& rental_settings = conditions_.rental_settings;
    rental_settings.baseline = static_cast<RentalBaseline>(
        parse_choice(arguments_.get("--rent").value_or("on-demand"), "--rent", names_of(RentalBaseline{})));
    rental_settings.per_hour = amount("--cloud-per-hour");
    rental_settings.api_per_million = amount("--api-price");
    if (rental_settings.per_hour && arguments_.has("--rent"))
      throw InputError("--rent and --cloud-per-hour cannot be used together. Give one.");
    if (rental_settings.baseline == RentalBaseline::api && !rental_settings.api_per_million)
      throw InputError("--rent api needs a price. Give --api-price.");
    if (rental_settings.api_per_million && conditions_.workload.architecture.family != ModelFamily::decoder)
      throw InputError("--api-price applies only to a language model. Give one with --model.");
    assumptions_.push_back(describe_rental_choice(rental_settings));
  }

  void read_interruptions() {
    RentalSettings& rental_settings = conditions_.rental_settings;
    rental_settings.run_hours = hours("--run-hours");
    rental_settings.can_resume = !arguments_.has("--no-resume");
    rental_settings.restart_minutes = 60 * hours("--restart-time").value_or(defaults_.restart_minutes / 60);
    rental_settings.spot_loss = share("--spot-loss", defaults_.spot_loss);
    rental_settings.colab_run_hours = hours("--colab-limit").value_or(defaults_.colab_run_hours);
    rental_settings.colab_free_hours = std::min(24.0, hours("--colab-free-hours").value_or(defaults_.colab_free_hours));
    assumptions_.push_back(describe_interruptions(rental_settings));
  }

  void read_date_and_uncertainty() {
    ForecastSettings& forecast = conditions_.forecast;
    forecast.start = current_date();
    if (const auto text = arguments_.get("--start")) forecast.start = parse_date(*text, "--start");
    forecast.price_doubt = share("--price-doubt", defaults_.price_doubt);
    forecast.use_doubt = share("--use-doubt", defaults_.use_doubt);
    assumptions_.push_back(fmt::format(
        "The machine is bought on {} (--start), and prices stay constant. The sensitivity analysis varies prices by {} "
        "(--price-doubt) and utilization by {} (--use-doubt)",
        format_date(*forecast.start), format_percent(forecast.price_doubt), format_percent(forecast.use_doubt)));
  }

  const Arguments& arguments_;
  const Constants& defaults_ = constants();
  bool for_plan_;
  OperatingConditions& conditions_;
  std::vector<std::string> assumptions_;
  /// The currencies whose exchange rates the assumptions must state.
  std::set<const Currency*> rates_used_;
};

}  // namespace

std::vector<std::string> read_costs(const Arguments& arguments, CostMode mode, OperatingConditions& conditions) {
  return CostReader(arguments, mode, conditions).read();
}

}  // namespace planner
