#pragma once

#include <string>
#include <vector>

#include "planner/hardware/build.h"
#include "reports/cli/command_line.h"

namespace planner {

/// The flags that `breakeven` shares with the commands that make a plan.
std::vector<reports::Flag> cost_flags();
/// The flags that choose among the catalog's cloud offers.
std::vector<reports::Flag> rental_flags();

/// Whether the flag's value is an amount of money.
bool takes_amount(const std::string& flag);

/// --currency, else `fallback`, else US dollars. It also applies --exchange-rate, so call it before any conversion.
const Currency& read_currency(const reports::Arguments& arguments, const Currency* fallback = nullptr);

/// The currency's exchange rate and its source.
std::string describe_rate(const Currency& currency);

/// In a plan, a cost that is not given takes a typical value. In `breakeven` it is zero, and there are no cloud offers.
enum class CostMode { plan, breakeven };

/// Fills in the costs of `conditions`, whose currency must be set. Returns the assumptions, each with the flag that
/// changes it. Throws InputError.
std::vector<std::string> read_costs(const reports::Arguments& arguments, CostMode mode,
                                    OperatingConditions& conditions);

}  // namespace planner
