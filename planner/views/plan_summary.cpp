#include "planner/views/plan_summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "planner/cost/budget.h"
#include "planner/views/labels.h"
#include "planner/views/screen.h"
#include "planner/views/sections.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// Why the search chose this build.
std::string merit_text(const Plan& plan) {
  if (plan.objective == Objective::attainment) return ", the nearest to the target";
  if (!plan.objective || !plan.is_feasible()) return "";
  if (plan.objective == Objective::value) return ", the best value";
  if (plan.objective == Objective::speed) {
    if (!plan.conditions.budget) return ", the fastest";
    return shows_vat(plan) ? ", the fastest within the budget before VAT" : ", the fastest within the budget";
  }
  // A build that a rule warns of may be cheaper still.
  const bool has_no_warning = std::ranges::count(plan.rules, RuleStatus::warn, &RuleAnswer::status) == 0;
  const char* soundness = plan.unchecked_rules().empty() ? " sound build" : " build with no warning";
  return fmt::format(", the cheapest{}{}", has_no_warning ? soundness : "",
                     plan.conditions.workload.targets.any() ? " for the target" : "");
}

std::string build_text(const Plan& plan) {
  std::string text = gpus_text(plan.build);
  const Part* card = BuildHardware(plan.build).one(Kind::gpu);
  const bool lacks_size = plan.is_whole_machine && card->name == card->spec->name;
  if (lacks_size) text += fmt::format(" with {:g} GB", card->gb.value_or(0));
  if (plan.is_partial) return text;
  if (!plan.total_price) return text + "; price unknown";
  text += "; " + purchase_text(plan, plan.build, plan.total_price);
  if (plan.conditions.workload.nodes > 1) text += " a machine";
  if (shows_vat(plan)) text += " with VAT";
  return text + merit_text(plan);
}

std::string speed_summary(const Plan& plan) {
  const Workload& workload = plan.conditions.workload;
  const char* mark = is_default(plan, "--model") ? " (the default)" : "";
  std::string text = fmt::format("{}{}: {}", work_title(workload), mark, speed_text(workload, plan.estimate));
  if (!plan.estimate.validated && !plan.estimate.step_measured) text += ". No published run checks this speed";
  return text;
}

std::string cluster_summary(const Plan& plan) {
  std::string text = cluster_text(plan.conditions.workload, plan.estimate);
  if (!plan.total_price || plan.is_partial) return text;
  return fmt::format("{} for {}",
                     format_money(cluster_price(plan.conditions, *plan.total_price), *plan.conditions.currency), text);
}

std::string power_text(const Plan& plan) {
  const Power& power = plan.power;
  std::string text = fmt::format("about {} at the wall on this work, and {} at full load",
                                 watts_text(plan.cost.ownership.watts), watts_text(power.wall));
  if (plan.is_whole_machine) {
    text += ", from its own supply";
    if (power.rest > 0)
      text += fmt::format("; estimated as the chip's draw and {} for the rest", watts_text(power.rest));
    return text;
  }
  text += fmt::format("; the {}{} circuit allows {}", is_default(plan, "--circuit") ? "default " : "",
                      plan.conditions.circuit.name(), watts_text(plan.circuit_limit_w));
  text += fmt::format("; {} PSU{} for the parts' {}", watts_text(power.psu), power.psu_advised ? " recommended" : "",
                      watts_text(power.load));
  if (power.cpu == 0) text += "; no CPU is counted";
  if (power.assumed > 0)
    text += fmt::format(", of which {} is a high estimate for parts of unknown draw", watts_text(power.assumed));
  return text;
}

/// Running costs have no VAT added: buying and renting are compared before tax, unless --tax gives one.
std::string running_money(const Plan& plan, double amount) {
  const Currency& own = *plan.conditions.currency;
  const Currency& shown = plan.local_prices ? *plan.local_prices->currency : own;
  return small_price_text(convert(amount, own, shown), shown);
}

/// Empty if there is no verdict to give.
std::string verdict_text(const Plan& plan) {
  std::string verdict = cost_verdict(plan.cost, is_default(plan, "--utilization"));
  if (verdict.empty() || !plan.is_feasible()) return "";
  const bool is_slow = std::ranges::count(plan.findings, "below_reading_speed", &Finding::code) > 0;
  if (is_slow && plan.cost.break_even && plan.cost.break_even->buy)
    verdict = "Too slow to recommend, though cheaper than renting" + verdict.substr(verdict.find(':'));
  return verdict + cheaper_offers_caveat(plan.cost) + electricity_caveat(plan.cost, *plan.conditions.currency);
}

std::string token_costs_text(const Plan& plan) {
  const TokenCosts& costs = plan.cost.per_million_tokens;
  if (!costs.owned || !plan.conditions.workload.is_serving() || !plan.is_feasible()) return "";
  std::string text = running_money(plan, *costs.owned) + " a million owned";
  if (costs.rented) text += fmt::format(", {} rented", running_money(plan, *costs.rented));
  if (costs.api) return text + fmt::format(", {} by API", running_money(plan, *costs.api));
  // The catalog has no API prices, yet an API can be cheaper than any machine that serves few users.
  return text + "; an API that charges less beats buying (--api-price)";
}

std::string rented_job_text(const Plan& plan, const RentedJob& job) {
  const Rental& rental = job.rental;
  std::string price = running_money(plan, job.cost);
  if (!rental.offer) return fmt::format("{} ({})", price, lower(rental.kind));
  const int gpus = rental.gpus * plan.conditions.workload.nodes;
  return fmt::format("{} in {} on {} x {} ({}{})", price, format_duration(rental.job_s.value_or(0)), gpus,
                     rental.offer->gpu, rental.offer->provider, rental.offer->spot ? ", spot" : "");
}

std::string job_cost_text(const Plan& plan, const JobCost& job) {
  std::string text = running_money(plan, job.electricity) + " of electricity";
  if (job.owned)
    text = fmt::format("owned {} with its share of the machine, or {} alone", running_money(plan, *job.owned), text);
  if (job.rented) text += "; rented " + rented_job_text(plan, *job.rented);
  return text;
}

std::string cheapest_way_text(const Plan& plan, const JobCost& job) {
  const std::optional<bool> buy = job.is_cheaper_to_buy();
  if (!buy.has_value())
    return job.is_in_time || plan.cost.rentals.empty() ? "" : "no cloud machine in the catalog finishes in time either";
  if (*buy)
    return fmt::format("buy: {} with the electricity, for this job alone", running_money(plan, job.bought.value_or(0)));
  const std::string rented = rented_job_text(plan, *job.cheapest_rented);
  return fmt::format("for this job alone, rent: {}", rented);
}

void add_unless_empty(const char* name, std::string text, Facts& facts) {
  if (!text.empty()) facts.rows.emplace_back(name, std::move(text));
}

}  // namespace

bool is_default(const Plan& plan, const char* flag) {
  return std::ranges::any_of(plan.defaults, [flag](const auto& setting) { return setting.first == flag; });
}

bool shows_vat(const Plan& plan) { return plan.local_prices && plan.local_prices->vat > 0.0; }

Facts answer_facts(const Plan& plan) {
  const Workload& workload = plan.conditions.workload;
  Facts facts{{{"Build", build_text(plan)}}};
  if (plan.estimate.prediction && plan.estimate.fit.fits != false)
    facts.rows.emplace_back("Speed", speed_summary(plan));
  append_rows(facts, serving_facts(workload, plan.estimate));
  append_rows(facts, goal_facts(workload, plan.estimate));
  if (workload.nodes > 1) facts.rows.emplace_back("Cluster", cluster_summary(plan));
  if (!plan.is_given && plan.is_feasible()) {
    if (const std::string needed = needed_facts_text(plan); !needed.empty())
      facts.rows.emplace_back("Not checked", "for lack of " + needed);
  }
  return facts;
}

Facts running_facts(const Plan& plan) {
  Facts facts{{{"Power", power_text(plan)}}};
  if (const auto& job = plan.cost.job) {
    facts.rows.emplace_back("Job cost", job_cost_text(plan, *job));
    add_unless_empty("Cheapest", cheapest_way_text(plan, *job), facts);
  }
  add_unless_empty("Cost", verdict_text(plan), facts);
  add_unless_empty("Tokens", token_costs_text(plan), facts);
  if (plan.local_prices) facts.rows.emplace_back("Prices", describe_local_prices(*plan.local_prices, plan.conditions));
  return facts;
}

std::string purchase_text(const Plan& plan, const Build& build, const std::optional<double>& total_price) {
  const Currency& currency = *plan.conditions.currency;
  if (!plan.local_prices || !total_price) return price_text(total_price, currency);
  return format_money(plan.local_prices->total(build.parts, currency), *plan.local_prices->currency);
}

std::string describe_local_prices(const LocalPrices& local, const OperatingConditions& conditions) {
  std::string text = "the catalog's are from US shops";
  if (local.currency != &us_dollar())
    text += fmt::format(", at {} {} to the dollar", format_short(local.currency->per_usd, 3), local.currency->code);
  text += local.vat ? fmt::format(", plus {} VAT", format_percent(*local.vat, 1)) : ", without tax (--tax)";
  text += "; local shops differ";
  if (local.currency != conditions.currency)
    text += fmt::format(". Amounts in flags are in {} before tax (--currency)", conditions.currency->code);
  return text;
}

std::vector<Finding> findings_beyond_echo(const Plan& plan) {
  std::vector<Finding> findings = plan.findings;
  if (plan.build.echo.empty()) return findings;
  std::erase_if(findings, [](const Finding& finding) {
    return finding.code == "unverified" ||
           (finding.code == "name_matched" && finding.message.find("an unlisted") == std::string::npos);
  });
  return findings;
}

void add_applied_remedies(const std::vector<std::string>& changes, Document& document) {
  Facts facts;
  for (const std::string& change : changes)
    facts.rows.emplace_back(facts.rows.empty() ? "Changed" : "", shortened(change, 250));
  if (changes.empty()) facts.rows.emplace_back("Changed", "nothing: no power cap or verified part mends a finding");
  document.add(std::move(facts));
}

void append_rows(Facts& facts, Facts more) { std::ranges::move(more.rows, std::back_inserter(facts.rows)); }

}  // namespace planner
