#include <algorithm>

#include "planner/views/json_parts.h"
#include "planner/views/views.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string days_text(double days) { return format_short(days, days < 100 ? 1 : 0) + " days"; }

std::string years_text(double years) { return fmt::format("{} year{}", format_short(years), years == 1 ? "" : "s"); }

std::string answer_text(const BreakEven& even) {
  return fmt::format("{}: {}", even.buy ? "buy" : "rent",
                     !even.days       ? "never"
                     : even.by_resale ? "when sold"
                                      : days_text(*even.days));
}

std::string offer_text(const Rental& rental) {
  if (!rental.offer) return "";
  return fmt::format("{} x {}, {}", rental.gpus, rental.offer->gpu, rental.offer->provider);
}

void add_energy(const Cost& cost, const Currency& currency, Facts& facts) {
  const Ownership& owning = cost.ownership;
  const std::string idle = owning.idle_watts > 0 ? fmt::format(" + {} W idle x {}", format_number(owning.idle_watts),
                                                               format_percent(1 - owning.utilization, 1))
                                                 : "";
  facts.rows.emplace_back("Energy",
                          fmt::format("({} W x {}{}) x 24 h = {} kWh a day, {} kWh a year", format_number(owning.watts),
                                      format_percent(owning.utilization, 1), idle, format_short(owning.kwh_per_day()),
                                      format_short(owning.kwh_per_day() * kDaysPerYear, 1)));
  facts.rows.emplace_back(
      "Electricity",
      fmt::format("{} kWh x {} = {} a day, {} a year", format_short(owning.kwh_per_day()),
                  format_money(owning.per_kwh, currency, 3), format_money(owning.energy_per_day(), currency, 2),
                  format_money(owning.energy_per_day() * kDaysPerYear, currency)));
  if (const auto kg = cost.co2_kg_per_year())
    facts.rows.emplace_back("CO2", format_number(*kg) + " kg a year" +
                                       (owning.overheads.room_cooling > 0 ? ", with the room's cooling" : ""));
}

std::string flip_text(const BreakEven& even, const Rent& rent) {
  if (const auto& flip = even.flip_utilization) {
    return fmt::format("{} use, or {} h a week; {} wins above that", format_percent(*flip, *flip < 0.01 ? 3 : 1),
                       format_short(*flip * 24 * 7, 1), even.buy_above_flip ? "buying" : "renting");
  }
  return fmt::format("no point: {} wins {}", even.buy ? "buying" : "renting",
                     rent.most_utilization < 1 ? fmt::format("up to {} use, past which this offer cannot keep up",
                                                             format_percent(rent.most_utilization, 1))
                                               : "at any use");
}

void add_break_even(const Cost& cost, const Currency& currency, Facts& facts) {
  const auto money = [&](double amount, int decimals = 2) { return format_money(amount, currency, decimals); };
  const Ownership& owning = cost.ownership;
  const BreakEven& even = *cost.break_even;
  const double standing = cost.rent->standing_per_day;
  facts.rows.emplace_back(
      "Rent",
      fmt::format("{} x 24 h x {}{} = {} a day", money(cost.rent->per_hour), format_percent(owning.utilization, 1),
                  standing > 0 ? fmt::format(" + {} storage and egress", money(standing)) : "",
                  money(even.rent_per_day)));
  if (owning.per_day() > owning.energy_per_day()) {
    facts.rows.emplace_back("Running", fmt::format("{} electricity + {} room cooling + {} upkeep = {} a day",
                                                   money(owning.energy_per_day()), money(owning.cooling_per_day()),
                                                   money(owning.upkeep_per_day()), money(owning.per_day())));
  }
  std::string when = "never";
  if (even.days) {
    when = even.by_resale
               ? "on the last day, through the sale"
               : fmt::format("{} / ({} - {} a day){} = {} days", money(owning.upfront(), 0), money(even.rent_per_day),
                             money(owning.per_day()), owning.overheads.discount_rate > 0 ? ", discounted," : "",
                             format_short(*even.days));
  }
  if (const auto date = cost.break_even_date()) when += ": " + *date;
  facts.rows.emplace_back("Break-even", when);
  facts.rows.emplace_back("Flips at", flip_text(even, *cost.rent));
}

Table totals_table(const Cost& cost, const Currency& currency) {
  const Ownership& owning = cost.ownership;
  const double days = owning.worth_of_days(owning.days());
  Table table{{{"Over " + years_text(owning.years) + (owning.overheads.discount_rate > 0 ? ", in today's money" : "")},
               {"Own", true},
               {"Rent", true}}};
  const auto cell = [&](double amount) {
    return amount == 0 ? "" : (amount < 0 ? "-" : "") + format_money(std::abs(amount), currency);
  };
  const auto add = [&](const char* name, double own, double rent) {
    if (own != 0 || rent != 0) table.rows.push_back({name, cell(own), cell(rent)});
  };
  add("Parts", owning.price, 0);
  add("Tax", owning.price * owning.overheads.tax, 0);
  add("Building", owning.overheads.build_cost, 0);
  add("Electricity", owning.energy_per_day() * days, 0);
  add("Room cooling", owning.cooling_per_day() * days, 0);
  add("Upkeep", owning.upkeep_per_day() * days, 0);
  add("Resale", -owning.resale(), 0);
  add("The work", 0, cost.rent->per_hour * 24 * owning.utilization * days);
  add("Storage and egress", 0, cost.rent->standing_per_day * days);
  table.rows.push_back(
      {"Total", format_money(owning.total(), currency), format_money(cost.break_even->rent_total, currency)});
  return table;
}

Plot cost_curves(const Cost& cost, const Currency& currency) {
  constexpr int kSteps = 24;
  const Ownership& owning = cost.ownership;
  Series own{"own"};
  Series rent{"rent"};
  for (int step = 0; step <= kSteps; ++step) {
    const double day = owning.days() * step / kSteps;
    own.points.push_back({day / kDaysPerYear, owning.paid_by(day)});
    rent.points.push_back({day / kDaysPerYear, cost.break_even->rent_per_day * owning.worth_of_days(day)});
  }
  if (owning.resale() > 0) {
    own.name += ", sold at the end";
    own.points.push_back({owning.years, owning.total()});
  }
  return {"Paid so far", {"years"}, {currency.code}, {own, rent}};
}

void add_rentals(const Cost& cost, const Currency& currency, Document& document) {
  Table table{{{"Elsewhere"}, {"An hour", true}, {"In all", true}, {"Answer"}, {"The cheapest for this work"}}};
  for (const Rental& rental : cost.rentals) {
    if (!rental.ruled_out.empty()) {
      table.rows.push_back({rental.kind, "", "", "ruled out", rental.ruled_out});
      continue;
    }
    const BreakEven even = break_even(cost.ownership, rental.rent);
    std::string offer = offer_text(rental);
    if (rental.offer && rental.offer->units_per_hour)
      offer += fmt::format(", {:g} units an hour", *rental.offer->units_per_hour);
    if (rental.pieces > 1) offer += fmt::format(", a job in {} runs", rental.pieces);
    table.rows.push_back({rental.kind, format_money(rental.rent.per_hour, currency, 2),
                          format_money(even.rent_total, currency), cost.break_even ? answer_text(even) : "", offer});
  }
  document.add(std::move(table));
}

}  // namespace

std::string cost_verdict(const Cost& cost) {
  if (!cost.break_even) return cost.why_no_verdict;
  const BreakEven& even = *cost.break_even;
  const std::string use = format_percent(cost.ownership.utilization, 1) + " use";
  if (!even.days)
    return fmt::format("Rent: at {} it never pays for itself, because running it{} costs at least as much as the rent.",
                       use, cost.ownership.overheads.discount_rate > 0 ? ", with interest on its price," : "");
  const std::string years = years_text(cost.ownership.years);
  if (even.by_resale)
    return fmt::format("Buy, narrowly: at {} it pays for itself only when it is sold after {}.", use, years);
  const auto date = cost.break_even_date();
  const std::string after = fmt::format("at {} it pays for itself after {}", use, days_text(*even.days));
  return even.buy ? fmt::format("Buy: {}{}, within {}.", after, date ? ", on " + *date : "", years)
                  : fmt::format("Rent: {}, which is more than {}.", after, years);
}

std::string cost_caveat(const Cost& cost) {
  if (!cost.break_even || !cost.break_even->buy) return "";
  std::vector<std::string> cheaper;
  for (const Rental& rental : cost.rentals) {
    if (rental.ruled_out.empty() && !break_even(cost.ownership, rental.rent).buy) cheaper.push_back(rental.kind);
  }
  return cheaper.empty() ? "" : " But renting wins with: " + join(cheaper, "; ") + ".";
}

std::string electricity_caveat(const Cost& cost, const Currency& currency) {
  const Ownership& owning = cost.ownership;
  if (owning.energy_per_day() == 0) return " No electricity is counted (--watts, --electricity).";
  if (convert(owning.per_kwh, currency, us_dollar()) <= kMaxKwhPriceUsd) return "";
  return fmt::format(" That rests on {} a kWh, far above any region's price: --electricity takes 0.12 for 12 cents.",
                     format_money(owning.per_kwh, currency, 2));
}

void add_cost(const Cost& cost, const Currency& currency, Document& document) {
  Facts facts;
  add_energy(cost, currency, facts);
  if (cost.chosen && cost.chosen->offer) {
    const Rental& best = *cost.chosen;
    facts.rows.emplace_back(
        "Equal work",
        fmt::format("An hour here is {} h of {}: {} GPU hours x {} = {} (price of {})", format_short(best.hours),
                    offer_text(best), format_short(best.gpu_hours()), format_money(best.per_gpu_hour, currency, 2),
                    format_money(best.rent.per_hour, currency, 2), best.offer->date.value_or("no known date")));
  }
  if (cost.break_even) add_break_even(cost, currency, facts);
  document.add(std::move(facts));
  if (cost.break_even) {
    document.add(totals_table(cost, currency));
    document.add(cost_curves(cost, currency));
    Table doubts{{{"If this is off"}, {"For buying"}, {"Against buying"}}};
    for (const Doubt& doubt : cost.doubts)
      doubts.rows.push_back({doubt.what, answer_text(doubt.for_buying), answer_text(doubt.against_buying)});
    document.add(std::move(doubts));
  }
  if (!cost.rentals.empty()) add_rentals(cost, currency, document);
}

Document break_even_view(const Cost& cost, const Currency& currency, const std::vector<std::string>& assumptions) {
  Document document{"gpuplan break-even"};
  document.add(Paragraph{cost_verdict(cost) + electricity_caveat(cost, currency), true});
  add_cost(cost, currency, document);
  document.add(Heading{"Assumptions"});
  document.add(List{assumptions});
  const BreakEven even = cost.break_even.value_or(BreakEven{});
  const Ownership& owning = cost.ownership;
  document.records = {
      {"price", "currency", "rent_per_day", "electricity_per_day", "energy_kwh_per_year", "break_even_days", "verdict",
       "break_even_date", "total_cost", "rent_total_cost", "flip_utilization", "co2_kg_per_year"},
      {{owning.price, currency.code, even.rent_per_day, owning.energy_per_day(), owning.kwh_per_day() * kDaysPerYear,
        cell_or_empty(even.days), even.buy ? "buy" : "rent", cell_or_empty(cost.break_even_date()), owning.total(),
        even.rent_total, cell_or_empty(even.flip_utilization), cell_or_empty(cost.co2_kg_per_year())}}};
  Json json = json_heading({}, assumptions);
  json["cost"] = cost_json(cost, currency);
  document.json = pretty_json(json);
  return document;
}

}  // namespace planner
