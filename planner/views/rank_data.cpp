// A ranking for programs and spreadsheets. rank_view.h declares both functions.

#include "planner/views/json_parts.h"
#include "planner/views/rank_view.h"
#include "planner/workload/engine.h"
#include "planner/workload/targets.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace reports;

std::optional<double> first_token_s(const Offer& offer) {
  if (!offer.estimate.latency) return std::nullopt;
  return offer.estimate.latency->first_token_s;
}

std::optional<double> prefill_throughput(const Offer& offer) {
  if (!offer.estimate.latency) return std::nullopt;
  return offer.estimate.latency->prefill_throughput;
}

Json parts_json(const Build& build) {
  Json parts = Json::array();
  for (const Part& part : build.parts)
    parts.push_back({{"kind", name_of(part.kind)}, {"name", part.name}, {"count", part.count}});
  return parts;
}

Json offer_json(const Offer& offer, const Ranking& ranking) {
  const Estimate& estimate = offer.estimate;
  return {{"name", offer.name},
          {"kind", name_of(offer.kind)},
          {"price", offer.price},
          {"throughput", rounded(offer.throughput())},
          {"unit", offer.workload.unit()},
          {"range", {rounded(estimate.range.low), rounded(estimate.range.high)}},
          {"fits", true},
          {"checked", estimate.validated},
          {"unbeaten", ranking.is_unbeaten(offer)},
          {"user_throughput", rounded(offer.user_speed())},
          {"below_reading_speed", offer.is_below_reading_speed()},
          {"ttft_s", rounded(first_token_s(offer))},
          {"job_s", rounded(job_seconds(offer.workload, offer.throughput()))},
          {"prefill_throughput", rounded(prefill_throughput(offer))},
          {"precision", name_of(offer.workload.precision)},
          {"stack", name_of(offer.workload.stack)},
          {"offloaded", offer.kind == OfferKind::offload},
          {"cuda", estimate.machine_model.runs_cuda()},
          {"used", offer.has_used_parts()},
          {"price_date", write_json(offer.price_date())},
          {"price_age_days", write_json(ranking.price_age_days(offer))},
          {"price_estimated", offer.is_price_estimated()},
          {"gpu_power_cap_w", write_json(offer.card().power_cap_w)},
          {"warnings", offer.warnings},
          {"unchecked", offer.unverified},
          {"parts", parts_json(offer.build)},
          {"flags", offer.recipe.arguments}};
}

}  // namespace

std::string rank_json(const Ranking& ranking) {
  Json json = json_header(ranking.findings, ranking.assumptions);
  json.update(
      {{"currency", ranking.conditions.currency->code}, {"sort", name_of(ranking.order)}, {"ranking", Json::array()}});
  for (const Offer& offer : ranking.offers) json["ranking"].push_back(offer_json(offer, ranking));
  return pretty_json(json);
}

Records rank_records(const Ranking& ranking) {
  Records records{{"name",       "kind",
                   "price",      "currency",
                   "throughput", "unit",
                   "low",        "high",
                   "fits",       "checked",
                   "unbeaten",   "user_throughput",
                   "ttft_s",     "prefill_throughput",
                   "precision",  "stack",
                   "cuda",       "used",
                   "price_date", "price_estimated",
                   "warnings",   "command"}};
  for (const Offer& offer : ranking.offers) {
    const Estimate& estimate = offer.estimate;
    records.rows.push_back({offer.name,
                            name_of(offer.kind),
                            offer.price,
                            ranking.conditions.currency->code,
                            offer.throughput(),
                            std::string(offer.workload.unit()),
                            estimate.range.low,
                            estimate.range.high,
                            true,
                            estimate.validated,
                            ranking.is_unbeaten(offer),
                            cell_or_empty(offer.user_speed()),
                            cell_or_empty(first_token_s(offer)),
                            cell_or_empty(prefill_throughput(offer)),
                            name_of(offer.workload.precision),
                            name_of(offer.workload.stack),
                            estimate.machine_model.runs_cuda(),
                            offer.has_used_parts(),
                            cell_or_empty(offer.price_date()),
                            offer.is_price_estimated(),
                            join(offer.warnings),
                            offer.recipe.command_line()});
  }
  return records;
}

}  // namespace planner
