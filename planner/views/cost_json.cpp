#include "planner/views/json_parts.h"

namespace planner {
namespace {

using reports::Json;
using reports::write_json;

Json answer_json(const std::optional<BreakEven>& even) {
  return {{"break_even_days", even ? tidy(even->days) : Json()},
          {"verdict", even ? Json(even->buy ? "buy" : "rent") : Json()}};
}

Json rental_json(const Rental& rental, const Cost& cost) {
  Json json = rental.offer ? write_json(*rental.offer) : Json::object();
  json["kind"] = rental.kind;
  json["ruled_out"] = rental.ruled_out.empty() ? Json() : Json(rental.ruled_out);
  if (!rental.ruled_out.empty()) return json;
  if (rental.offer) {
    json.update({{"rented_gpus", rental.gpus},
                 {"throughput", tidy(rental.throughput)},
                 {"gpu_hours_per_hour", tidy(rental.gpu_hours())},
                 {"runs_per_job", rental.pieces}});
  }
  const BreakEven even = break_even(cost.ownership, rental.rent);
  json.update({{"per_hour", tidy(rental.rent.per_hour)}, {"total_cost", tidy(even.rent_total)}});
  json.update(answer_json(cost.break_even ? std::optional(even) : std::nullopt));
  return json;
}

Json owning_json(const Ownership& owning) {
  const double days = owning.worth_of_days(owning.days());
  return {{"parts", tidy(owning.price)},
          {"tax", tidy(owning.price * owning.overheads.tax)},
          {"building", tidy(owning.overheads.build_cost)},
          {"electricity", tidy(owning.energy_per_day() * days)},
          {"room_cooling", tidy(owning.cooling_per_day() * days)},
          {"upkeep", tidy(owning.upkeep_per_day() * days)},
          {"resale", tidy(0 - owning.resale())}};
}

}  // namespace

Json cost_json(const Cost& cost, const Currency& currency) {
  const Ownership& owning = cost.ownership;
  const auto& even = cost.break_even;
  Json json = answer_json(even);
  json.update({{"break_even_date", write_json(cost.break_even_date())},
               {"flip_utilization", even ? tidy(even->flip_utilization) : Json()},
               {"energy_kwh_per_year", tidy(owning.kwh_per_day() * kDaysPerYear)},
               {"energy_cost_per_year", tidy(owning.energy_per_day() * kDaysPerYear)},
               {"co2_kg_per_year", tidy(cost.co2_kg_per_year())},
               {"total_cost", cost.price_known ? Json(tidy(owning.total())) : Json()},
               {"owning", cost.price_known ? owning_json(owning) : Json()},
               {"rent_total_cost", even ? Json(tidy(even->rent_total)) : Json()},
               {"cloud_per_hour", cost.rent ? Json(tidy(cost.rent->per_hour)) : Json()},
               {"currency", currency.code},
               {"years", owning.years},
               {"utilization", owning.utilization},
               {"electricity_per_kwh", owning.per_kwh},
               {"doubts", Json::array()}});
  for (const Doubt& doubt : cost.doubts) {
    json["doubts"].push_back({{"what", doubt.what},
                              {"for_buying", answer_json(doubt.for_buying)},
                              {"against_buying", answer_json(doubt.against_buying)}});
  }
  if (cost.chosen) json["cloud"] = rental_json(*cost.chosen, cost);
  for (const Rental& rental : cost.rentals) json["rentals"].push_back(rental_json(rental, cost));
  return json;
}

}  // namespace planner
