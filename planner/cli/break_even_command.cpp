#include "planner/cli/commands.h"
#include "planner/cli/cost_flags.h"
#include "planner/cli/flag_values.h"
#include "planner/views/views.h"

namespace planner {
namespace {

using namespace reports;

/// The flag's amount in `currency`. Adds the exchange rates that this takes to the assumptions.
double read_amount(const Arguments& arguments, const std::string& flag, const Currency& currency,
                   std::vector<std::string>& assumptions) {
  const Amount given = parse_amount(arguments.get(flag).value_or("0"), flag);
  if (given.currency == nullptr || given.currency == &currency) return given.value;
  for (const Currency* side : {given.currency, &currency}) {
    if (side != &us_dollar()) assumptions.push_back(flag + " is converted at " + describe_rate(*side));
  }
  return given.in(currency);
}

std::vector<std::string> describe_omissions(const OperatingConditions& conditions) {
  std::vector<std::string> lines{
      "The rented machine is as fast as the bought one, and any cost that is not given is zero"};
  if (conditions.busy_watts > 0.0 && conditions.per_kwh == 0)
    lines.emplace_back("Electricity is free: give --electricity or --region to count it");
  if (conditions.per_kwh > 0 && !conditions.busy_watts)
    lines.emplace_back("The machine draws no power: give --watts to count its electricity");
  return lines;
}

Exit run_break_even(const Arguments& arguments) {
  const Output output = arguments.output();
  const auto price = arguments.get("--price");
  if (!price) throw InputError("--price is missing. Give the price of the machine.");
  if (arguments.has("--cloud-per-hour") == arguments.has("--cloud-per-day"))
    throw InputError("breakeven needs a cloud price. Give either --cloud-per-hour or --cloud-per-day.");
  const Currency& currency = read_currency(arguments, parse_price(*price, "--price").currency);
  OperatingConditions conditions{.currency = &currency};
  std::vector<std::string> assumptions = read_costs(arguments, CostMode::breakeven, conditions);

  const Ownership ownership{.price = read_amount(arguments, "--price", currency, assumptions),
                            .watts = conditions.busy_watts.value_or(0),
                            .idle_watts = conditions.idle_watts.value_or(0),
                            .utilization = conditions.utilization,
                            .per_kwh = conditions.per_kwh,
                            .years = conditions.years,
                            .overheads = conditions.overheads};
  double per_hour = conditions.rental_settings.per_hour.value_or(0);
  if (arguments.has("--cloud-per-day"))
    per_hour = read_amount(arguments, "--cloud-per-day", currency, assumptions) / 24;
  CostComparison cost{ownership, conditions.forecast};
  cost.compare_with_rent({per_hour, fixed_cost_per_day(conditions.rental_settings, 0)});
  append(assumptions, describe_omissions(conditions));
  emit(break_even_view(cost, currency, assumptions), output);
  return Exit::done;
}

}  // namespace

Command break_even_command() {
  std::vector<Flag> flags{
      {"--price", "AMOUNT", "Price of the machine"},
      {"--cloud-per-day", "AMOUNT", "Cloud price of 24 hours of the same work, instead of --cloud-per-hour"}};
  append(flags, cost_flags());
  return {.name = "breakeven",
          .help = "Calculate when buying becomes cheaper than renting, from your own numbers",
          .examples =
              "  gpuplan breakeven --price 2200 --cloud-per-hour 2.14 --watts 450 --utilization 15% --electricity 0.12",
          .flags = flags,
          .run = run_break_even};
}

}  // namespace planner
