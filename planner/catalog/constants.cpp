#include "planner/catalog/constants.h"

#include "reports/support/data_files.h"
#include "reports/support/json.h"
#include "reports/support/thresholds.h"

namespace planner {

void fields(auto& field, TierCurve& curve) {
  field.required("tier", curve.tier);
  field.required("high_voltage", curve.high_voltage);
  field.required("at_20", curve.at_20);
  field.required("at_50", curve.at_50);
  field.required("at_100", curve.at_100);
}

void fields(auto& field, Spike& spike) {
  field.required("milliseconds", spike.milliseconds);
  field.required("card_share", spike.card_share);
  field.required("atx3", spike.atx3);
  field.required("atx3_without_16pin", spike.atx3_without_16pin);
  field.required("atx2", spike.atx2);
}

namespace {

Constants load() {
  Constants values{};
  std::map<std::string, reports::SourcedValue> assumptions;
  for (const reports::Json& layer : reports::load_data_layers("assumptions.json"))
    reports::FieldReader{layer, {nullptr, "assumptions.json"}}.required("assumptions", assumptions);
#define GPUPLAN_READ(name) values.name = assumptions.at(#name).value;
  GPUPLAN_ASSUMED(GPUPLAN_READ)
#undef GPUPLAN_READ
  const reports::Json power = reports::load_data_file("power.json");
  values.tiers = reports::read_key<std::vector<TierCurve>>(power, "power.json", "tiers");
  values.spikes = reports::read_key<std::vector<Spike>>(power, "power.json", "spikes");
  return values;
}

}  // namespace

const Constants& constants() {
  static const Constants values = load();
  return values;
}

}  // namespace planner
