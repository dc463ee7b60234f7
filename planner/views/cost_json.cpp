#include "planner/views/json_parts.h"
#include "planner/views/labels.h"
#include "planner/views/sections.h"

namespace planner {
namespace {

using reports::Json;
using reports::write_json;

Json verdict_json(const std::optional<BreakEven>& payback) {
  if (!payback) return {{"break_even_days", nullptr}, {"verdict", nullptr}};
  return {{"break_even_days", rounded(payback->days)}, {"verdict", verdict_name(*payback)}};
}

Json rental_json(const Rental& rental, const CostComparison& cost) {
  Json json = Json::object();
  if (rental.offer) json = write_json(*rental.offer);
  json["kind"] = rental.kind;
  if (!rental.ruled_out.empty()) {
    json["ruled_out"] = rental.ruled_out;
    return json;
  }
  json["ruled_out"] = nullptr;
  if (rental.offer) {
    json.update({{"rented_gpus", rental.gpus},
                 {"throughput", rounded(rental.throughput)},
                 {"gpu_hours_per_hour", rounded(rental.gpu_hours())},
                 {"runs_per_job", rental.sessions}});
  }
  std::optional<BreakEven> payback = break_even(cost.ownership, rental.rent);
  json.update({{"per_hour", rounded(rental.rent.per_hour)}, {"total_cost", rounded(payback->rent_total)}});
  // If the plan has no verdict, neither has any offer.
  if (!cost.break_even) payback.reset();
  json.update(verdict_json(payback));
  return json;
}

/// A million tokens can cost less than four decimals show.
Json token_costs_json(const TokenCosts& costs) {
  return {{"per_million_tokens", write_json(costs.owned)},
          {"per_million_tokens_electricity", write_json(costs.electricity)},
          {"per_million_tokens_rented", write_json(costs.rented)},
          {"per_million_tokens_api", write_json(costs.api)}};
}

Json rented_job_json(const std::optional<RentedJob>& job, const CostComparison& cost) {
  if (!job) return nullptr;
  Json json = rental_json(job->rental, cost);
  json.update({{"job_cost", rounded(job->cost)}, {"job_s", rounded(job->rental.job_s)}});
  return json;
}

Json job_cost_json(const CostComparison& cost) {
  if (!cost.job) return {{"job_cost", nullptr}};
  const JobCost& job = *cost.job;
  Json json{{"job_cost", rounded(job.owned)},
            {"job_cost_electricity", rounded(job.electricity)},
            {"job_cost_bought", rounded(job.bought)},
            {"job_cost_rented", nullptr},
            {"job_verdict", nullptr},
            {"job_rental", rented_job_json(job.rented, cost)},
            {"job_cheapest_rental", rented_job_json(job.cheapest_rented, cost)}};
  if (job.rented) json["job_cost_rented"] = rounded(job.rented->cost);
  if (const auto buy = job.is_cheaper_to_buy()) json["job_verdict"] = *buy ? "buy" : "rent";
  return json;
}

Json sensitivity_json(const CostComparison& cost) {
  Json list = Json::array();
  for (const SensitivityRow& input : cost.sensitivity) {
    list.push_back({{"what", input.what},
                    {"for_buying", verdict_json(input.for_buying)},
                    {"against_buying", verdict_json(input.against_buying)}});
  }
  return list;
}

}  // namespace

Json cost_json(const CostComparison& cost, const Currency& currency) {
  const Ownership& ownership = cost.ownership;
  Json json = verdict_json(cost.break_even);
  json.update({{"break_even_date", write_json(cost.break_even_date())},
               {"flip_utilization", nullptr},
               {"energy_kwh_per_year", rounded(ownership.kwh_per_day() * kDaysPerYear)},
               {"energy_cost_per_year", rounded(ownership.energy_per_day() * kDaysPerYear)},
               {"co2_kg_per_year", rounded(cost.co2_kg_per_year())},
               {"total_cost", nullptr},
               {"owning", nullptr},
               {"rent_total_cost", nullptr},
               {"cloud_per_hour", nullptr},
               {"currency", currency.code},
               {"years", ownership.years},
               {"utilization", ownership.utilization},
               {"electricity_per_kwh", ownership.per_kwh},
               {"doubts", sensitivity_json(cost)}});
  json.update(token_costs_json(cost.per_million_tokens));
  json.update(job_cost_json(cost));
  if (cost.price_known) {
    json["total_cost"] = rounded(ownership.total());
    for (const CostItem& item : cost_items(ownership)) json["owning"][item.json_key] = rounded(item.amount);
  }
  if (cost.break_even) {
    json["flip_utilization"] = rounded(cost.break_even->flip_utilization);
    json["rent_total_cost"] = rounded(cost.break_even->rent_total);
  }
  if (cost.rent) json["cloud_per_hour"] = rounded(cost.rent->per_hour);
  if (cost.chosen) json["cloud"] = rental_json(*cost.chosen, cost);
  for (const Rental& rental : cost.rentals) json["rentals"].push_back(rental_json(rental, cost));
  return json;
}

}  // namespace planner
