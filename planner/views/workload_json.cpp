#include "planner/views/json_parts.h"
#include "planner/views/labels.h"

namespace planner {
namespace {

using reports::Json;
using reports::write_json;

/// An integer, unless the value is too large for 64 bits.
Json integer_json(double value) {
  if (value < 9e18) return std::llround(value);
  return value;
}

Json changes_json(const std::vector<Change>& changes, const std::optional<double>& baseline_throughput) {
  Json list = Json::array();
  for (const Change& change : changes) {
    std::optional<double> gain;
    if (baseline_throughput && change.throughput) gain = *change.throughput / *baseline_throughput - 1;
    list.push_back({{"change", change.what},
                    {"flags", change.flags},
                    {"vram_bytes_per_gpu", integer_json(change.vram_bytes)},
                    {"throughput", rounded(change.throughput)},
                    {"gain", rounded(gain)},
                    {"price", rounded(change.price)},
                    {"trades_quality", change.trades_quality}});
  }
  return list;
}

Json rate_json(double value, const char* unit, bool measured) {
  return {{"value", std::round(value)}, {"unit", unit}, {"basis", basis_name(measured)}};
}

Json step_json(const Step& step) {
  return {{"compute", step.compute},   {"memory", step.memory},       {"overhead", step.overhead},
          {"exchange", step.exchange}, {"power_cap", step.power_cap}, {"heat", step.heat},
          {"input", step.input},       {"total", step.seconds()}};
}

Json data_loading_json(const Prediction& predicted, const Host& host) {
  const double busy_s = predicted.step.seconds() - predicted.step.input;
  Json json{{"disk_s", nullptr},
            {"cpu_s", nullptr},
            {"copy_s", predicted.feeding.copy},
            {"copy_bytes", integer_json(predicted.demand.copy_bytes)},
            {"disk_bytes_per_s_needed", integer_json(predicted.demand.disk_bytes / busy_s)},
            {"cores_needed", rounded(predicted.demand.core_seconds / busy_s)}};
  if (host.disk_rate) json["disk_s"] = predicted.feeding.disk;
  if (host.cores) json["cpu_s"] = predicted.feeding.cpu;
  return json;
}

Json speed_json(const Work& work, const Estimate& estimate) {
  const Prediction& predicted = *estimate.prediction;
  const Setup& setup = estimate.setup;
  std::optional<double> per_user;
  if (work.task == Task::generate) per_user = predicted.throughput() / work.users;
  return {{"throughput", predicted.throughput()},
          {"throughput_per_user", write_json(per_user)},
          {"range", {estimate.range.low, estimate.range.high}},
          {"checked", estimate.checked},
          {"bottleneck", bottleneck_of(predicted)},
          {"gemm", rate_json(setup.rates->half, "FLOP/s", estimate.gemm_measured)},
          {"memory", rate_json(setup.rates->memory, "B/s", estimate.memory_measured)},
          {"link", rate_json(setup.link.copy_rate(), "B/s", setup.link.measured_copy_rate.has_value())},
          {"step_s", step_json(predicted.step)},
          {"input", data_loading_json(predicted, setup.host)}};
}

Json vram_json(const Footprint& bytes) {
  return {{"weights", integer_json(bytes.weights)},     {"gradients", integer_json(bytes.gradients)},
          {"optimizer", integer_json(bytes.optimizer)}, {"activations", integer_json(bytes.activations)},
          {"kv_cache", integer_json(bytes.kv_cache)},   {"runtime", integer_json(bytes.runtime)}};
}

}  // namespace

Json workload_json(const Work& work, const Estimate& estimate) {
  const Footprint& bytes = estimate.fit.footprint;
  const Range range = memory_range(bytes);
  Json json{{"model", work.network.name},
            {"parameters", integer_json(work.network.parameters)},
            {"task", write_json(work.task)},
            {"precision", write_json(work.precision)},
            {"stack", write_json(work.stack)},
            {"parallel", write_json(estimate.fit.parallel)},
            {"gpus", estimate.setup.cards},
            {"batch", nullptr},
            {"users", nullptr},
            {"context", nullptr},
            {"fits", write_json(estimate.fit.fits)},
            {"vram_bytes_per_gpu", integer_json(bytes.total())},
            {"vram_range", {integer_json(range.low), integer_json(range.high)}},
            {"vram_bytes", vram_json(bytes)},
            {"host_bytes", integer_json(bytes.host)},
            {"largest",
             {{"batch", write_json(estimate.largest.batch)},
              {"users", write_json(estimate.largest.users)},
              {"context", write_json(estimate.largest.context)}}},
            {"throughput", nullptr},
            {"unit", work.unit()},
            {"range", nullptr},
            {"bottleneck", nullptr},
            {"basis", basis_name(estimate.is_measured())}};
  if (work.is_serving()) {
    json["users"] = work.users;
  } else {
    json["batch"] = work.batch;
  }
  if (work.network.image_size == 0) json["context"] = work.context;
  if (estimate.prediction) json.update(speed_json(work, estimate));
  json["ways_to_fit"] = changes_json(estimate.ways_to_fit, std::nullopt);
  json["speedups"] = changes_json(estimate.speedups, estimate.throughput());
  return json;
}

}  // namespace planner
