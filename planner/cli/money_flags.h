#pragma once

#include <string>
#include <vector>

#include "planner/hardware/build.h"
#include "reports/cli/command_line.h"

namespace planner {

/// Those that `breakeven` and a plan share.
std::vector<reports::Flag> money_flags();
/// Those that choose among the catalog's cloud offers.
std::vector<reports::Flag> rental_flags();

/// Whether the flag's value is an amount of money.
bool takes_amount(const std::string& flag);

/// --currency, else `fallback`, else US dollars. It applies any --exchange-rate, so it comes before all conversions.
const Currency& currency_of(const reports::Arguments& arguments, const Currency* fallback = nullptr);

std::string describe_rate(const Currency& currency);

/// Whether a cost that is not given takes a usual value or is zero.
enum class Defaults { usual, zero };

/// Fills in the money of `conditions`, whose currency is set. Returns each assumption with its flag. Throws InputError.
std::vector<std::string> read_money(const reports::Arguments& arguments, Defaults defaults, Conditions& conditions);

}  // namespace planner
