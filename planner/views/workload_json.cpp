#include "planner/views/json_parts.h"

namespace planner {
namespace {

using reports::Json;
using reports::write_json;

Json whole(double value) { return value < 9e18 ? Json(std::llround(value)) : Json(value); }

Json changes_json(const std::vector<Change>& changes, const std::optional<double>& before) {
  Json list = Json::array();
  for (const Change& change : changes) {
    list.push_back({{"change", change.what},
                    {"flags", change.flags},
                    {"vram_bytes_per_gpu", whole(change.vram_bytes)},
                    {"throughput", tidy(change.throughput)},
                    {"gain", before && change.throughput ? Json(tidy(*change.throughput / *before - 1)) : Json()},
                    {"price", tidy(change.price)},
                    {"trades_quality", change.trades_quality}});
  }
  return list;
}

Json speed_json(const Work& work, const Estimate& estimate) {
  const Prediction& predicted = *estimate.prediction;
  const Step& step = predicted.step;
  const Setup& setup = estimate.setup;
  const double busy = step.seconds() - step.input;
  const auto rate = [](double value, const char* unit, bool measured) {
    return Json{{"value", std::round(value)}, {"unit", unit}, {"basis", measured ? "measured" : "modelled"}};
  };
  return {{"throughput", predicted.throughput()},
          {"throughput_per_user", work.task == Task::generate ? Json(predicted.throughput() / work.users) : Json()},
          {"range", {estimate.range.low, estimate.range.high}},
          {"checked", estimate.checked},
          {"bottleneck", bottleneck_of(predicted)},
          {"gemm", rate(setup.rates->half, "FLOP/s", estimate.gemm_measured)},
          {"memory", rate(setup.rates->memory, "B/s", estimate.memory_measured)},
          {"link", rate(setup.link.copy_rate(), "B/s", setup.link.measured_copy_rate.has_value())},
          {"step_s",
           {{"compute", step.compute},
            {"memory", step.memory},
            {"overhead", step.overhead},
            {"exchange", step.exchange},
            {"power_cap", step.power_cap},
            {"heat", step.heat},
            {"input", step.input},
            {"total", step.seconds()}}},
          {"input",
           {{"disk_s", setup.host.disk_rate ? Json(predicted.feeding.disk) : Json()},
            {"cpu_s", setup.host.cores ? Json(predicted.feeding.cpu) : Json()},
            {"copy_s", predicted.feeding.copy},
            {"copy_bytes", whole(predicted.demand.copy_bytes)},
            {"disk_bytes_per_s_needed", whole(predicted.demand.disk_bytes / busy)},
            {"cores_needed", tidy(predicted.demand.core_seconds / busy)}}}};
}

}  // namespace

Json workload_json(const Work& work, const Estimate& estimate) {
  const Footprint& bytes = estimate.fit.footprint;
  const Range range = memory_range(bytes);
  const bool text = work.network.image_size == 0;
  Json json{{"model", work.network.name},
            {"parameters", whole(work.network.parameters)},
            {"task", write_json(work.task)},
            {"precision", write_json(work.precision)},
            {"stack", write_json(work.stack)},
            {"parallel", write_json(estimate.fit.parallel)},
            {"gpus", estimate.setup.cards},
            {"batch", work.is_serving() ? Json() : Json(work.batch)},
            {"users", work.is_serving() ? Json(work.users) : Json()},
            {"context", text ? Json(work.context) : Json()},
            {"fits", write_json(estimate.fit.fits)},
            {"vram_bytes_per_gpu", whole(bytes.total())},
            {"vram_range", {whole(range.low), whole(range.high)}},
            {"vram_bytes",
             {{"weights", whole(bytes.weights)},
              {"gradients", whole(bytes.gradients)},
              {"optimizer", whole(bytes.optimizer)},
              {"activations", whole(bytes.activations)},
              {"kv_cache", whole(bytes.kv_cache)},
              {"runtime", whole(bytes.runtime)}}},
            {"host_bytes", whole(bytes.host)},
            {"largest",
             {{"batch", write_json(estimate.largest.batch)},
              {"users", write_json(estimate.largest.users)},
              {"context", write_json(estimate.largest.context)}}},
            {"throughput", nullptr},
            {"unit", work.unit()},
            {"range", nullptr},
            {"bottleneck", nullptr},
            {"basis", estimate.is_measured() ? "measured" : "modelled"}};
  if (estimate.prediction) json.update(speed_json(work, estimate));
  json["ways_to_fit"] = changes_json(estimate.ways_to_fit, std::nullopt);
  json["speedups"] = changes_json(estimate.speedups, estimate.throughput());
  return json;
}

}  // namespace planner
