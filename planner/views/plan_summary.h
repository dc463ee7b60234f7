#pragma once

#include <string>
#include <vector>

#include "planner/search/plan.h"
#include "reports/document/document.h"

// The parts of a plan that both its one screen and its full text have.
namespace planner {

/// Whether the user left this flag out.
bool is_default(const Plan& plan, const char* flag);
bool shows_vat(const Plan& plan);

/// Whether the build is feasible, and what could not be checked.
reports::Banner plan_banner(const Plan& plan);
/// The rules that could not be checked, each group with the facts that would settle it. Empty if there are none.
std::string needed_facts_text(const Plan& plan);
/// Adds that text under the banner of a check.
void add_needed_facts(const Plan& plan, reports::Document& document);
/// The build, its speed on the workload, and how it does against the targets.
reports::Facts answer_facts(const Plan& plan);
/// Power, buying against renting, and the cost of a million tokens or of the job.
reports::Facts running_facts(const Plan& plan);
reports::Facts jobs_facts(const std::vector<CommonJob>& jobs, bool in_one_row);

/// The shopping list. Past `max_rows`, the rest of the parts share one row. `in_full` adds the prices' dates, and
/// shortens no name.
reports::Table parts_table(const Plan& plan, size_t max_rows, bool in_full);

/// As `parts_table` for a parts list, line by line. `in_full` shows each line as it was written.
reports::Table echo_table(const Plan& plan, size_t max_rows, bool in_full);

/// The table of a list's lines already shows which part each name was taken for, but not which it might also be.
std::vector<reports::Finding> findings_beyond_echo(const Plan& plan);
/// What --apply-remedies changed.
void add_applied_remedies(const std::vector<std::string>& changes, reports::Document& document);

/// What the user pays for these parts: with VAT and in their currency, if they are outside the US.
std::string purchase_text(const Plan& plan, const Build& build, const std::optional<double>& total_price);
/// Where a buyer outside the US has the prices from.
std::string describe_local_prices(const LocalPrices& local, const OperatingConditions& conditions);

void append_rows(reports::Facts& facts, reports::Facts more);

}  // namespace planner
