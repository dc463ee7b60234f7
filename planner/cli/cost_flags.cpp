#include "planner/cli/cost_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/cli/flag_values.h"
#include "reports/support/units.h"

namespace planner {

using namespace reports;

std::vector<Flag> cost_flags() {
  return in_group(
      "Cost",
      {{"--utilization", "SHARE", "Share of the time that the machine is busy (default: 50%; 100% for breakeven)"},
       {"--electricity", "AMOUNT", "Electricity price per kWh, such as 0.12"},
       {"--years", "N", "Years within which the machine must pay for itself (default: 3)"},
       {"--currency", "CODE", "Currency of all amounts, given and shown (default: USD)"},
       exchange_rate_flag(),
       {"--region", "CODE",
        "Such as DE or US-CA; sets the electricity price, the wall circuit, and the currency and VAT shown"},
       {"--carbon", "GRAMS", "CO2 emitted per kWh"},
       {"--watts", "W", "Power draw at the wall while busy"},
       {"--idle-watts", "W", "Power draw at the wall while idle"},
       {"--tax", "SHARE", "Sales tax or VAT on the parts"},
       {"--resale", "SHARE", "Resale value at the end, as a share of the price"},
       {"--upkeep", "SHARE", "Maintenance per year, as a share of the price"},
       {"--room-cooling", "SHARE", "Air conditioning, as a share of the machine's electricity"},
       {"--discount-rate", "SHARE", "Yearly rate at which future payments are discounted"},
       {"--build-hours", "HOURS", "Time to assemble the machine and set it up"},
       {"--hourly-rate", "AMOUNT", "Cost of one hour of --build-hours"},
       {"--cloud-per-hour", "AMOUNT", "Cloud price of the work that the machine does in one hour"},
       {"--cloud-storage", "SIZE", "Data stored in the cloud"},
       {"--storage-price", "AMOUNT", "Cloud storage price per GB per month"},
       {"--egress", "SIZE", "Data downloaded from the cloud per month"},
       {"--egress-price", "AMOUNT", "Egress price per GB"},
       {"--start", "DATE", "Purchase date (default: today)"},
       {"--price-doubt", "SHARE", "How far the sensitivity analysis varies each price (default: 25%)"},
       {"--use-doubt", "SHARE", "How far the sensitivity analysis varies the utilization (default: 50%)"}});
}

std::vector<Flag> rental_flags() {
  return in_group(
      "Renting",
      {{"--rent", "KIND", "What to compare buying with: on-demand, large-cloud, marketplace, spot, colab, api or any"},
       {"--api-price", "AMOUNT", "Price per million tokens of an API that serves this model"},
       {"--run-hours", "HOURS", "How long one job takes on the machine, such as 30h or 3d"},
       {"--no-resume", "", "Jobs cannot resume from a checkpoint"},
       {"--restart-time", "TIME", "Time to resume a job in a new Colab runtime (default: 15m)"},
       {"--spot-loss", "SHARE", "Work lost when spot instances are interrupted (default: 10%)"},
       {"--colab-limit", "HOURS", "Longest Colab session (default: 12; 24 with Pro+)"},
       {"--colab-free-hours", "HOURS", "GPU hours per day on Colab's free tier (default: 3)"}});
}

bool takes_amount(const std::string& flag) {
  const auto matches = [&flag](const Flag& known) { return known.name == flag && known.value == "AMOUNT"; };
  return std::ranges::any_of(cost_flags(), matches) || std::ranges::any_of(rental_flags(), matches);
}

const Currency& read_currency(const Arguments& arguments, const Currency* fallback) {
  for (const std::string& rate : arguments.all("--exchange-rate")) override_rate(rate, "--exchange-rate");
  if (const auto code = arguments.get("--currency")) return require_currency(*code, "--currency");
  return fallback != nullptr ? *fallback : us_dollar();
}

std::string describe_rate(const Currency& currency) {
  std::string source = currency.source;
  if (!currency.date.empty()) source += ", " + currency.date;
  return fmt::format("1 USD = {} {} ({}; --exchange-rate)", format_short(currency.per_usd, 4), currency.code, source);
}

}  // namespace planner
