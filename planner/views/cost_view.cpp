#include <cmath>

#include "planner/views/json_parts.h"
#include "planner/views/labels.h"
#include "planner/views/sections.h"
#include "planner/views/views.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string days_text(double days) {
  const int decimals = days < 100 ? 1 : 0;
  return format_short(days, decimals) + " days";
}

std::string years_text(double years) {
  if (years == 1) return "1 year";
  return format_short(years) + " years";
}

bool is_discounted(const Ownership& ownership) { return ownership.overheads.discount_rate > 0; }

/// "buy: 395 days".
std::string verdict_cell(const BreakEven& payback) {
  const std::string verdict = verdict_name(payback);
  if (!payback.days) return verdict + ": never";
  if (payback.by_resale) return verdict + ": at resale";
  return verdict + ": " + days_text(*payback.days);
}

/// The rental must have an offer.
std::string offer_text(const Rental& rental) {
  return fmt::format("{} x {}, {}", rental.gpus, rental.offer->gpu, rental.offer->provider);
}

std::string energy_text(const Ownership& ownership) {
  std::string draw = fmt::format("{} x {}", watts_text(ownership.watts), format_percent(ownership.utilization, 1));
  if (ownership.idle_watts > 0)
    draw +=
        fmt::format(" + {} idle x {}", watts_text(ownership.idle_watts), format_percent(1 - ownership.utilization, 1));
  return fmt::format("({}) x 24 h = {} kWh per day, {} kWh per year", draw, format_short(ownership.kwh_per_day()),
                     format_short(ownership.kwh_per_day() * kDaysPerYear, 1));
}

std::string electricity_text(const Ownership& ownership, const Currency& currency) {
  return fmt::format("{} kWh x {} = {} per day, {} per year", format_short(ownership.kwh_per_day()),
                     format_money(ownership.per_kwh, currency, 3),
                     format_money(ownership.energy_per_day(), currency, 2),
                     format_money(ownership.energy_per_day() * kDaysPerYear, currency));
}

std::string co2_text(double kg_per_year, const Ownership& ownership) {
  std::string text = format_number(kg_per_year) + " kg per year";
  if (ownership.overheads.room_cooling > 0) text += ", including room cooling";
  return text;
}

std::string cloud_rate_text(const Rental& rental, const Currency& currency) {
  return fmt::format("one hour on this machine equals {} h on {}: {} GPU hours x {} = {} (price date: {})",
                     format_short(rental.hours), offer_text(rental), format_short(rental.gpu_hours()),
                     format_money(rental.per_gpu_hour, currency, 2), format_money(rental.rent.per_hour, currency, 2),
                     rental.offer->date.value_or("unknown"));
}

std::string daily_rent_text(const CostComparison& cost, const Currency& currency) {
  std::string sum = fmt::format("{} x 24 h x {}", format_money(cost.rent->per_hour, currency, 2),
                                format_percent(cost.ownership.utilization, 1));
  if (cost.rent->fixed_per_day > 0)
    sum += fmt::format(" + {} storage and egress", format_money(cost.rent->fixed_per_day, currency, 2));
  return fmt::format("{} = {} per day", sum, format_money(cost.break_even->rent_per_day, currency, 2));
}

std::string running_cost_text(const Ownership& ownership, const Currency& currency) {
  const auto money = [&](double amount) { return format_money(amount, currency, 2); };
  return fmt::format("{} electricity + {} room cooling + {} maintenance = {} per day",
                     money(ownership.energy_per_day()), money(ownership.cooling_per_day()),
                     money(ownership.upkeep_per_day()), money(ownership.per_day()));
}

std::string break_even_text(const CostComparison& cost, const Currency& currency) {
  const Ownership& ownership = cost.ownership;
  const BreakEven& payback = *cost.break_even;
  if (!payback.days) return "never";
  if (payback.by_resale) return "on the last day, when the machine is resold";
  std::string quotient =
      fmt::format("{} / ({} - {} per day)", format_money(ownership.upfront(), currency),
                  format_money(payback.rent_per_day, currency, 2), format_money(ownership.per_day(), currency, 2));
  if (is_discounted(ownership)) quotient += ", discounted,";
  return fmt::format("{} = {} days", quotient, format_short(*payback.days));
}

const char* cheaper_choice(bool buy) { return buy ? "buying" : "renting"; }

/// The utilization at which buying and renting cost the same.
std::string crossover_text(const BreakEven& payback, const Rent& rent) {
  if (const auto& utilization = payback.flip_utilization) {
    const int decimals = *utilization < 0.01 ? 3 : 1;
    return fmt::format("{} utilization, or {} h per week; above that, {} is cheaper",
                       format_percent(*utilization, decimals), format_short(*utilization * 24 * 7, 1),
                       cheaper_choice(payback.buy_above_flip));
  }
  if (rent.max_utilization < 1) {
    return fmt::format("none: {} is cheaper up to {} utilization, and this offer cannot keep up with more",
                       cheaper_choice(payback.buy), format_percent(rent.max_utilization, 1));
  }
  return fmt::format("none: {} is cheaper at any utilization", cheaper_choice(payback.buy));
}

/// The arithmetic behind the verdict, step by step.
Facts cost_facts(const CostComparison& cost, const Currency& currency) {
  const Ownership& ownership = cost.ownership;
  Facts facts{{{"Energy", energy_text(ownership)}, {"Electricity", electricity_text(ownership, currency)}}};
  if (const auto kg = cost.co2_kg_per_year()) facts.rows.emplace_back("CO2", co2_text(*kg, ownership));
  if (cost.chosen && cost.chosen->offer) facts.rows.emplace_back("Cloud rate", cloud_rate_text(*cost.chosen, currency));
  if (!cost.break_even) return facts;

  facts.rows.emplace_back("Rent", daily_rent_text(cost, currency));
  if (ownership.per_day() > ownership.energy_per_day())
    facts.rows.emplace_back("Running cost", running_cost_text(ownership, currency));
  std::string when = break_even_text(cost, currency);
  if (const auto date = cost.break_even_date()) when += ": " + *date;
  facts.rows.emplace_back("Break-even", when);
  facts.rows.emplace_back("Crossover", crossover_text(*cost.break_even, *cost.rent));
  return facts;
}

std::string signed_money(double amount, const Currency& currency) {
  std::string text = format_money(std::abs(amount), currency);
  if (amount < 0) text.insert(0, 1, '-');
  return text;
}

Table totals_table(const CostComparison& cost, const Currency& currency) {
  const Ownership& ownership = cost.ownership;
  std::string period = "Over " + years_text(ownership.years);
  if (is_discounted(ownership)) period += ", in today's money";
  Table table{{{period}, {"Own", true}, {"Rent", true}}};
  for (const CostItem& item : cost_items(ownership)) {
    if (item.amount != 0) table.rows.push_back({item.title, signed_money(item.amount, currency), ""});
  }
  const double discounted_days = ownership.present_value_of_days(ownership.days());
  const double compute = cost.rent->per_hour * 24 * ownership.utilization * discounted_days;
  const double storage = cost.rent->fixed_per_day * discounted_days;
  if (compute != 0) table.rows.push_back({"Cloud compute", "", signed_money(compute, currency)});
  if (storage != 0) table.rows.push_back({"Storage and egress", "", signed_money(storage, currency)});
  table.rows.push_back(
      {"Total", format_money(ownership.total(), currency), format_money(cost.break_even->rent_total, currency)});
  return table;
}

Table sensitivity_table(const CostComparison& cost) {
  Table table{{{"Sensitivity analysis"}, {"Best-case break-even"}, {"Worst-case break-even"}}};
  for (const SensitivityRow& input : cost.sensitivity)
    table.rows.push_back({input.what, verdict_cell(input.for_buying), verdict_cell(input.against_buying)});
  return table;
}

std::string offer_cell(const Rental& rental) {
  std::string text;
  if (rental.offer) {
    text = offer_text(rental);
    if (const auto units = rental.offer->units_per_hour) text += fmt::format(", {:g} compute units per hour", *units);
  }
  if (rental.sessions > 1) text += fmt::format(", {} runs per job", rental.sessions);
  return text;
}

std::vector<std::string> rental_row(const Rental& rental, const CostComparison& cost, const Currency& currency) {
  if (!rental.ruled_out.empty()) return {rental.kind, "", "", "ruled out", rental.ruled_out};
  const BreakEven payback = break_even(cost.ownership, rental.rent);
  std::string verdict;
  if (cost.break_even) verdict = verdict_cell(payback);
  return {rental.kind, format_money(rental.rent.per_hour, currency, 2), format_money(payback.rent_total, currency),
          verdict, offer_cell(rental)};
}

Table rentals_table(const CostComparison& cost, const Currency& currency) {
  Table table{{{"Renting from"}, {"Per hour", true}, {"Total", true}, {"Break-even"}, {"Cheapest offer"}}};
  for (const Rental& rental : cost.rentals) table.rows.push_back(rental_row(rental, cost, currency));
  return table;
}

Records break_even_records(const CostComparison& cost, const Currency& currency) {
  const BreakEven payback = cost.break_even.value_or(BreakEven{});
  const Ownership& ownership = cost.ownership;
  Records records{{"price", "currency", "rent_per_day", "electricity_per_day", "energy_kwh_per_year", "break_even_days",
                   "verdict", "break_even_date", "total_cost", "rent_total_cost", "flip_utilization",
                   "co2_kg_per_year"}};
  records.rows.push_back({ownership.price, currency.code, payback.rent_per_day, ownership.energy_per_day(),
                          ownership.kwh_per_day() * kDaysPerYear, cell_or_empty(payback.days),
                          std::string(verdict_name(payback)), cell_or_empty(cost.break_even_date()), ownership.total(),
                          payback.rent_total, cell_or_empty(payback.flip_utilization),
                          cell_or_empty(cost.co2_kg_per_year())});
  return records;
}

}  // namespace

std::vector<CostItem> cost_items(const Ownership& ownership) {
  const double discounted_days = ownership.present_value_of_days(ownership.days());
  return {{"parts", "Parts", ownership.price},
          {"tax", "Tax", ownership.price * ownership.overheads.tax},
          {"building", "Assembly", ownership.overheads.build_cost},
          {"electricity", "Electricity", ownership.energy_per_day() * discounted_days},
          {"room_cooling", "Room cooling", ownership.cooling_per_day() * discounted_days},
          {"upkeep", "Maintenance", ownership.upkeep_per_day() * discounted_days},
          // A unary minus would turn zero into -0.0 in the JSON.
          {"resale", "Resale", 0 - ownership.resale()}};
}

std::string cost_verdict(const CostComparison& cost, bool utilization_is_default) {
  if (!cost.break_even) return cost.why_no_verdict;
  const BreakEven& payback = *cost.break_even;
  const std::string opening =
      fmt::format("at {} utilization{} the machine", format_percent(cost.ownership.utilization, 1),
                  utilization_is_default ? " (the default)" : "");
  if (!payback.days) {
    const char* interest = is_discounted(cost.ownership) ? ", with interest on its price," : "";
    return fmt::format("Rent: {} never pays for itself, because running it{} costs at least as much as renting.",
                       opening, interest);
  }
  const std::string years = years_text(cost.ownership.years);
  if (payback.by_resale)
    return fmt::format("Buy, narrowly: {} pays for itself only when it is resold after {}.", opening, years);
  std::string when = days_text(*payback.days);
  if (!payback.buy)
    return fmt::format("Rent: {} pays for itself after {}, which is more than {}.", opening, when, years);
  if (const auto date = cost.break_even_date()) when += ", on " + *date;
  return fmt::format("Buy: {} pays for itself after {}, within {}.", opening, when, years);
}

std::string cheaper_offers_caveat(const CostComparison& cost) {
  if (!cost.break_even || !cost.break_even->buy) return "";
  std::vector<std::string> cheaper;
  for (const Rental& rental : cost.rentals) {
    if (rental.ruled_out.empty() && !break_even(cost.ownership, rental.rent).buy)
      cheaper.push_back(replace_all(rental.kind, ", spot", " (spot)"));
  }
  if (cheaper.empty()) return "";
  return " But renting is cheaper with these offers: " + join(cheaper) + ".";
}

std::string electricity_caveat(const CostComparison& cost, const Currency& currency) {
  const Ownership& ownership = cost.ownership;
  if (ownership.energy_per_day() == 0) return " No electricity is counted (--watts, --electricity).";
  if (convert(ownership.per_kwh, currency, us_dollar()) <= kMaxKwhPriceUsd) return "";
  return fmt::format(" This assumes {} per kWh, far above any region's price. For 12 cents, write --electricity 0.12.",
                     format_money(ownership.per_kwh, currency, 2));
}

Plot cost_curves(const CostComparison& cost, const Currency& currency) {
  constexpr int kSteps = 24;
  const Ownership& ownership = cost.ownership;
  Series own{"own"};
  Series rent{"rent"};
  for (int step = 0; step <= kSteps; ++step) {
    const double day = ownership.days() * step / kSteps;
    own.points.push_back({day / kDaysPerYear, ownership.paid_by(day)});
    rent.points.push_back({day / kDaysPerYear, cost.break_even->rent_per_day * ownership.present_value_of_days(day)});
  }
  if (ownership.resale() > 0) {
    own.name += ", resold at the end";
    own.points.push_back({ownership.years, ownership.total()});
  }
  return {"Cumulative cost", {"years"}, {currency.code}, {own, rent}};
}

void add_cost(const CostComparison& cost, const Currency& currency, Document& document) {
  document.add(cost_facts(cost, currency));
  if (cost.break_even) {
    document.add(totals_table(cost, currency));
    document.add(cost_curves(cost, currency));
    document.add(sensitivity_table(cost));
  }
  if (!cost.rentals.empty()) document.add(rentals_table(cost, currency));
}

Document break_even_view(const CostComparison& cost, const Currency& currency,
                         const std::vector<std::string>& assumptions) {
  Document document{"gpuplan break-even"};
  document.add(Paragraph{.text = cost_verdict(cost) + electricity_caveat(cost, currency), .bold = true});
  add_cost(cost, currency, document);
  document.add(Heading{"Assumptions"});
  document.add(List{assumptions});
  document.records = break_even_records(cost, currency);
  Json json = json_header({}, assumptions);
  json["cost"] = cost_json(cost, currency);
  document.json = pretty_json(json);
  return document;
}

}  // namespace planner
