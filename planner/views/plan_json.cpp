#include "planner/views/json_parts.h"
#include "planner/views/views.h"

namespace planner {
namespace {

using reports::Json;
using reports::write_json;

Json build_json(const Build& build, const std::optional<double>& total_price, const Currency& currency) {
  Json parts = Json::array();
  for (const Part& part : build.parts) parts.push_back(part_to_json(part));
  return {{"circuit", build.circuit.value_or(Circuit{}).name()},
          {"free_slots_between", build.free_slots_between},
          {"total_price", write_json(total_price)},
          {"currency", currency.code},
          {"parts", parts}};
}

Json alternative_json(const Alternative& alternative, const Currency& currency) {
  Json json{{"kind", alternative.kind},
            {"name", alternative.name},
            {"reason", alternative.reason},
            {"drawbacks", alternative.drawbacks},
            {"price", write_json(alternative.total_price)},
            {"throughput", rounded(alternative.throughput)},
            {"relative_value", rounded(alternative.relative_value)},
            {"build", build_json(alternative.build, alternative.total_price, currency)}};
  if (alternative.recipe) json["flags"] = alternative.recipe->arguments;
  return json;
}

Json power_json(const Plan& plan) {
  const Power& power = plan.power;
  return {{"load_w", rounded(power.load)},
          {"assumed_w", rounded(power.assumed)},
          {"rule_of_thumb_w", rounded(power.load_with_margin)},
          {"psu_w", power.psu},
          {"wall_w", rounded(power.wall)},
          {"typical_w", rounded(plan.cost.ownership.watts)},
          {"circuit_limit_w", rounded(plan.circuit_limit_w)},
          {"gpu_power_cap_w", write_json(plan.gpu_power_cap_w)},
          {"efficiency", rounded(power.efficiency)}};
}

Json local_price_json(const Plan& plan) {
  const LocalPrices& local = *plan.local_prices;
  Json json{{"currency", local.currency->code}, {"vat", write_json(local.vat)}, {"total_price", nullptr}};
  if (plan.total_price)
    json["total_price"] = std::round(local.total(plan.build.parts, *plan.conditions.currency) * 100) / 100;
  return json;
}

Json cooling_json(const Plan& plan) {
  Json options = Json::array();
  for (const CoolingOption& option : plan.cooling_options)
    options.push_back({{"name", option.name}, {"effect", option.effect}, {"price", write_json(option.price)}});
  const char* basis = plan.cooling.measured ? "measured" : "estimated";
  return {{"risk", write_json(plan.cooling.risk)},
          {"slowdown", {rounded(plan.cooling.min_slowdown), rounded(plan.cooling.max_slowdown)}},
          {"reason", plan.cooling.why},
          {"basis", basis},
          {"heat_w", rounded(plan.power.wall)},
          {"options", options}};
}

}  // namespace

Json json_header(const std::vector<reports::Finding>& findings, const std::vector<std::string>& assumptions) {
  return {{"schema", "gpuplan/1"},
          {"feasible", !reports::has_severity(findings, reports::Severity::error)},
          {"findings", write_json(findings)},
          {"assumptions", assumptions}};
}

Json ram_json(const RamAdvice& ram) { return {{"minimum_gb", ram.minimum_gb}, {"recommended_gb", ram.recommended_gb}}; }

std::string plan_json(const Plan& plan, const SavedFlags& flags) {
  const Currency& currency = *plan.conditions.currency;
  Json json = json_header(plan.findings, plan.assumptions);
  json.update({{"simulated", plan.simulated},
               {"settings", write_json(flags)},
               {"build", build_json(plan.build, plan.total_price, currency)},
               {"power", power_json(plan)},
               {"memory", ram_json(plan.ram)},
               {"cpu", {{"minimum_cores", plan.cores_needed}, {"lanes_per_gpu", write_json(plan.lanes_per_gpu)}}},
               {"cooling", cooling_json(plan)},
               {"workload", workload_json(plan.conditions.workload, plan.estimate)},
               {"jobs", jobs_json(plan.jobs)},
               {"cost", cost_json(plan.cost, currency)},
               {"rules", Json::object()},
               {"unchecked", plan.unchecked_rules()},
               {"needed_facts", Json::object()},
               {"alternatives", Json::array()}});
  for (const RuleAnswer& rule : plan.rules) {
    json["rules"][rule.rule] = write_json(rule.status);
    if (!rule.needed_facts.empty()) json["needed_facts"][rule.rule] = rule.needed_facts;
  }
  for (const Alternative& alternative : plan.alternatives)
    json["alternatives"].push_back(alternative_json(alternative, currency));
  add_scaling_json(plan.conditions.workload, plan.estimate, plan.layouts, json);
  if (plan.objective && plan.objective != Objective::attainment) json["optimize"] = write_json(plan.objective);
  if (plan.local_prices) json["local_price"] = local_price_json(plan);
  if (plan.changes) json["changes"] = *plan.changes;
  return reports::pretty_json(json);
}

}  // namespace planner
