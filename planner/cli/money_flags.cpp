#include "planner/cli/money_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "planner/catalog/constants.h"
#include "planner/catalog/dates.h"
#include "planner/cli/settings.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// Reads the flags into the conditions, and says what it took.
class MoneyReader {
 public:
  MoneyReader(const Arguments& arguments, Defaults defaults, Conditions& conditions)
      : arguments_(arguments), usual_(defaults == Defaults::usual), conditions_(conditions) {}

  std::vector<std::string> read() {
    read_use();
    read_electricity();
    read_overheads();
    read_standing_costs();
    usual_ ? read_offers() : static_cast<void>(conditions_.renting.per_hour = amount("--cloud-per-hour"));
    read_outlook();
    for (const Currency* other : converted_) lines_.push_back("Amounts are converted at " + describe_rate(*other));
    return lines_;
  }

 private:
  double usual(double value) const { return usual_ ? value : 0; }
  std::string money(double value, int decimals = 0) const {
    return format_money(value, *conditions_.currency, decimals);
  }

  double local(double value, const Currency& from) {
    for (const Currency* side : {&from, conditions_.currency}) {
      if (&from != conditions_.currency && side != &us_dollar() && (!usual_ || side == &from)) converted_.insert(side);
    }
    return convert(value, from, *conditions_.currency);
  }

  std::optional<double> amount(const std::string& flag) {
    const auto text = arguments_.get(flag);
    if (!text) return std::nullopt;
    const Amount given = parse_amount(*text, flag);
    return given.currency == nullptr ? given.value : local(given.value, *given.currency);
  }

  double share(const std::string& flag, double otherwise) const {
    const auto text = arguments_.get(flag);
    return text ? parse_share(*text, flag) : otherwise;
  }

  std::optional<double> watts(const std::string& flag) const {
    const auto text = arguments_.get(flag);
    return text ? std::optional(parse_watts(*text, flag)) : std::nullopt;
  }

  /// A bare number is in hours.
  std::optional<double> hours(const std::string& flag) const {
    const auto text = arguments_.get(flag);
    if (!text) return std::nullopt;
    if (text->ends_with('d')) return 24 * parse_number(text->substr(0, text->size() - 1), flag, 0, 1e4);
    return read_number(*text) ? parse_number(*text, flag, 0, 1e5) : parse_seconds(*text, flag) / 3600;
  }

  double gigabytes(const std::string& flag, double otherwise) const {
    const auto text = arguments_.get(flag);
    return text ? parse_gb(*text, flag) : otherwise;
  }

  void read_use() {
    conditions_.utilization = share("--utilization", usual_ ? known_.utilization : 1);
    const auto years = arguments_.get("--years");
    conditions_.years = years ? parse_number(*years, "--years", 0.01, 50) : known_.years;
    conditions_.busy_watts = watts("--watts");
    conditions_.idle_watts = watts("--idle-watts");
    lines_.push_back(fmt::format(
        "Busy {} of the time (--utilization), over {} years (--years); the cloud is paid for that work alone",
        format_percent(conditions_.utilization, 1), format_short(conditions_.years)));
    if (!usual_) return;
    lines_.push_back(fmt::format("While busy it draws {} (--watts), and while idle {} (--idle-watts)",
                                 conditions_.busy_watts ? "what you gave" : "its full load",
                                 conditions_.idle_watts
                                     ? "what you gave"
                                     : fmt::format("an estimated {:g} W and {:g} W a card, plus the PSU's losses",
                                                   known_.idle_base_w, known_.idle_gpu_w)));
  }

  void read_electricity() {
    const bool regional = usual_ || arguments_.has("--region");
    const Region region = regional ? require_region(arguments_.get("--region").value_or("US")) : Region{};
    const auto given = amount("--electricity");
    conditions_.per_kwh = given || !regional ? given.value_or(0) : local(region.usd_per_kwh, us_dollar());
    if (given || regional) {
      lines_.push_back(fmt::format("Electricity at {} a kWh (--electricity){}", money(conditions_.per_kwh, 3),
                                   given ? "" : fmt::format(": {} (--region); {}", region.name, region.source)));
    }
    if (convert(conditions_.per_kwh, *conditions_.currency, us_dollar()) > kMaxKwhPriceUsd)
      lines_.emplace_back("That is far above any region's price: --electricity takes 0.12 for 12 cents");
    const auto carbon = arguments_.get("--carbon");
    conditions_.outlook.g_co2_per_kwh = carbon ? parse_number(*carbon, "--carbon", 0, 5000) : region.g_co2_per_kwh;
    if (!conditions_.outlook.g_co2_per_kwh) return;
    lines_.push_back(
        fmt::format("{:g} g of CO2 a kWh (--carbon){}", *conditions_.outlook.g_co2_per_kwh,
                    carbon ? "" : fmt::format(": {}; CodeCarbon, for {}", region.name, region.co2_year.value_or(0))));
  }

  void read_overheads() {
    const double build_hours = hours("--build-hours").value_or(0);
    const auto rate = amount("--hourly-rate");
    if (build_hours > 0 && !rate) throw InputError("--build-hours needs what an hour is worth. Give --hourly-rate.");
    if (rate && !arguments_.has("--build-hours"))
      throw InputError("--hourly-rate needs the time to build. Give --build-hours.");
    Overheads& extra = conditions_.overheads;
    extra = {share("--tax", 0),
             share("--resale", usual(std::round(100 * std::pow(known_.value_kept_per_year, conditions_.years)) / 100)),
             share("--upkeep", usual(known_.upkeep)),
             share("--room-cooling", usual(known_.room_cooling)),
             share("--discount-rate", 0),
             build_hours * rate.value_or(0)};
    lines_.push_back(fmt::format(
        "Owning{}: tax {} (--tax); upkeep {} of the price a year (--upkeep); {} more electricity to cool the room "
        "(--room-cooling); sold for {} at the end (--resale); building costs {} (--build-hours, --hourly-rate); later "
        "payments are discounted by {} a year (--discount-rate)",
        usual_ ? ", with estimates for defaults" : "", format_percent(extra.tax, 1), format_percent(extra.upkeep, 1),
        format_percent(extra.room_cooling, 1), format_percent(extra.resale, 1), money(extra.build_cost),
        format_percent(extra.discount_rate, 1)));
  }

  void read_standing_costs() {
    Renting& renting = conditions_.renting;
    renting.storage_gb = gigabytes("--cloud-storage", usual(known_.cloud_storage_gb));
    renting.egress_gb = gigabytes("--egress", usual(known_.cloud_egress_gb));
    const auto storage_price = amount("--storage-price");
    renting.per_egress_gb = amount("--egress-price");
    renting.standing_costs_given = arguments_.has("--cloud-storage") || arguments_.has("--egress");
    if (renting.storage_gb == 0 && renting.egress_gb == 0) {
      lines_.emplace_back("Renting: no storage (--cloud-storage) and no egress (--egress)");
      return;
    }
    renting.per_gb_month = storage_price.value_or(local(known_.storage_usd_per_gb_month, us_dollar()));
    const double usual_egress = local(known_.egress_usd_per_gb, us_dollar());
    if (!usual_) renting.per_egress_gb = renting.per_egress_gb.value_or(usual_egress);
    lines_.push_back(
        fmt::format("Renting, before tax: {:g} GB stored (--cloud-storage) at {} a month (--storage-price); {:g} GB "
                    "fetched a month (--egress) "
                    "at {}{} (--egress-price)",
                    renting.storage_gb, money(renting.per_gb_month, 3), renting.egress_gb,
                    money(renting.per_egress_gb.value_or(usual_egress), 3),
                    renting.per_egress_gb ? "" : " from a large cloud and free elsewhere"));
  }

  void read_offers() {
    Renting& renting = conditions_.renting;
    renting.against = static_cast<Against>(
        parse_choice(arguments_.get("--rent").value_or("on-demand"), "--rent", names_of(Against{})));
    renting.per_hour = amount("--cloud-per-hour");
    renting.api_per_million = amount("--api-price");
    if (renting.per_hour && arguments_.has("--rent"))
      throw InputError("--rent and --cloud-per-hour exclude each other. Give one.");
    if (renting.against == Against::api && !renting.api_per_million)
      throw InputError("--rent api needs a price. Give --api-price.");
    if (renting.api_per_million && conditions_.work.network.family != Family::decoder)
      throw InputError("--api-price is for a language model's tokens. Give one with --model.");
    renting.run_hours = hours("--run-hours");
    renting.can_resume = !arguments_.has("--no-resume");
    renting.restart_minutes = 60 * hours("--restart-time").value_or(known_.restart_minutes / 60);
    renting.spot_loss = share("--spot-loss", known_.spot_loss);
    renting.colab_run_hours = hours("--colab-limit").value_or(known_.colab_run_hours);
    renting.colab_free_hours = std::min(24.0, hours("--colab-free-hours").value_or(known_.colab_free_hours));
    lines_.push_back(
        renting.per_hour
            ? fmt::format("The verdict is held against your price (--cloud-per-hour), {} storage and egress",
                          renting.standing_costs_given ? "plus" : "taken to include")
            : fmt::format("The verdict is held against the cheapest of: {} (--rent). Rented cards are "
                          "taken to be available, cool and fed fast enough",
                          name_of(renting.against)));
    lines_.push_back(
        fmt::format("A job takes {} here (--run-hours) and {} resume (--no-resume). Colab ends a run after {} h "
                    "(--colab-limit). Estimates: a "
                    "restart takes {} minutes (--restart-time), free Colab gives {} h a day (--colab-free-hours), and "
                    "spot machines lose {} "
                    "(--spot-loss)",
                    renting.run_hours ? format_short(*renting.run_hours) + " h" : "less than any limit",
                    renting.can_resume ? "can" : "cannot", format_short(renting.colab_run_hours),
                    format_short(renting.restart_minutes), format_short(renting.colab_free_hours),
                    format_percent(renting.spot_loss, 1)));
  }

  void read_outlook() {
    Outlook& outlook = conditions_.outlook;
    const auto start = arguments_.get("--start");
    outlook.start =
        start ? parse_date(*start, "--start") : std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
    outlook.price_doubt = share("--price-doubt", known_.price_doubt);
    outlook.use_doubt = share("--use-doubt", known_.use_doubt);
    lines_.push_back(fmt::format(
        "Bought on {} (--start). Prices stay as they are, give or take {} (--price-doubt), and the use "
        "may be off by {} (--use-doubt)",
        format_date(*outlook.start), format_percent(outlook.price_doubt), format_percent(outlook.use_doubt)));
  }

  const Arguments& arguments_;
  const Constants& known_ = constants();
  bool usual_;
  Conditions& conditions_;
  std::vector<std::string> lines_;
  std::set<const Currency*> converted_;
};

}  // namespace

std::vector<Flag> money_flags() {
  return in_group("Money",
                  {{"--utilization", "SHARE", "The share of the time that the machine is busy, such as 15%"},
                   {"--electricity", "AMOUNT", "The price of a kWh"},
                   {"--years", "N", "How long the machine has to pay for itself (default: 3)"},
                   {"--currency", "CODE", "For all amounts, given and shown (default: USD)"},
                   {"--exchange-rate", "CODE=RATE", "What one US dollar buys, such as EUR=0.92", true},
                   {"--region", "CODE", "Such as DE or US-CA; sets the electricity price, its CO2 and the circuit"},
                   {"--carbon", "GRAMS", "CO2 for each kWh"},
                   {"--watts", "W", "The draw at the wall while busy"},
                   {"--idle-watts", "W", "The draw at the wall for the rest of the time"},
                   {"--tax", "SHARE", "Sales tax or VAT on the parts"},
                   {"--resale", "SHARE", "What the parts sell for at the end"},
                   {"--upkeep", "SHARE", "Repairs each year, as a share of the price"},
                   {"--room-cooling", "SHARE", "Air conditioning, as a share of the machine's electricity"},
                   {"--discount-rate", "SHARE", "A year, on all later payments"},
                   {"--build-hours", "HOURS", "The time to build it and set it up"},
                   {"--hourly-rate", "AMOUNT", "What one of those hours is worth"},
                   {"--cloud-per-hour", "AMOUNT", "The rent for an hour of the machine's work"},
                   {"--cloud-storage", "SIZE", "Data kept in the cloud"},
                   {"--storage-price", "AMOUNT", "For a GB and a month"},
                   {"--egress", "SIZE", "Data fetched from the cloud in a month"},
                   {"--egress-price", "AMOUNT", "For a GB"},
                   {"--start", "DATE", "The day of purchase (default: today)"},
                   {"--price-doubt", "SHARE", "How far each price may be off (default: 25%)"},
                   {"--use-doubt", "SHARE", "How far the utilization may be off (default: 50%)"}});
}

std::vector<Flag> rental_flags() {
  return in_group("Renting",
                  {{"--rent", "KIND",
                    "What the verdict is held against: on-demand, large-cloud, marketplace, spot, colab, api or any"},
                   {"--api-price", "AMOUNT", "For a million tokens of this work from an API"},
                   {"--run-hours", "HOURS", "How long one job takes on the machine, such as 30h or 3d"},
                   {"--no-resume", "", "A job cannot go on from a checkpoint"},
                   {"--restart-time", "TIME", "To go on in a new Colab runtime (default: 15m)"},
                   {"--spot-loss", "SHARE", "Work lost to interruptions (default: 10%)"},
                   {"--colab-limit", "HOURS", "The longest run (default: 12; 24 with Pro+)"},
                   {"--colab-free-hours", "HOURS", "What the free tier gives in a day (default: 3)"}});
}

bool takes_amount(const std::string& flag) {
  const auto is_it = [&flag](const Flag& known) { return known.name == flag && known.value == "AMOUNT"; };
  return std::ranges::any_of(money_flags(), is_it) || std::ranges::any_of(rental_flags(), is_it);
}

const Currency& currency_of(const Arguments& arguments, const Currency* fallback) {
  for (const std::string& rate : arguments.all("--exchange-rate")) override_rate(rate, "--exchange-rate");
  if (const auto code = arguments.get("--currency")) return require_currency(*code, "--currency");
  return fallback != nullptr ? *fallback : us_dollar();
}

std::string describe_rate(const Currency& currency) {
  return fmt::format("1 USD = {} {} ({}{}; --exchange-rate)", format_short(currency.per_usd, 4), currency.code,
                     currency.source, currency.date.empty() ? "" : ", " + currency.date);
}

std::vector<std::string> read_money(const Arguments& arguments, Defaults defaults, Conditions& conditions) {
  return MoneyReader(arguments, defaults, conditions).read();
}

}  // namespace planner
