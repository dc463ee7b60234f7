#include "planner/views/estimate_data.h"

#include <algorithm>
#include <cmath>

#include "planner/views/json_parts.h"
#include "planner/views/labels.h"
#include "planner/workload/engine.h"

namespace planner {
namespace {

using namespace reports;

/// The name alone for one model of card, whose number JSON and CSV give apart.
std::string gpu_name(const GivenMachine& machine) {
  if (machine.cards.empty()) return "none";
  return machine.cards.size() == 1 ? machine.cards.front().name : machine.title();
}

/// The cells from "ttft_s" on, which are empty unless a language model is served.
std::vector<Scalar> serving_cells(const Workload& workload, const Estimate& estimate) {
  std::vector<Scalar> cells(3, std::string());
  if (const auto& latency = estimate.latency)
    cells = {latency->first_token_s, cell_or_empty(latency->output_token_s), latency->prefill_throughput};
  cells.push_back(cell_or_empty(engine_command(workload, estimate.machine_model, estimate.fit)));
  return cells;
}

}  // namespace

bool any_simulated(const std::vector<MachineEstimate>& machines) {
  return std::ranges::any_of(machines, [](const MachineEstimate& result) { return result.machine.simulated; });
}

std::optional<double> relative_speed(const MachineEstimate& result, const MachineEstimate& baseline) {
  const auto throughput = result.estimate.throughput();
  const auto baseline_throughput = baseline.estimate.throughput();
  if (!throughput || !baseline_throughput) return std::nullopt;
  return *throughput / *baseline_throughput;
}

Records estimate_records(const std::vector<MachineEstimate>& machines) {
  Records records{{"machine",
                   "gpu",
                   "gpus",
                   "model",
                   "task",
                   "precision",
                   "stack",
                   "parallel",
                   "fits",
                   "vram_bytes_per_gpu",
                   "host_bytes",
                   "throughput",
                   "low",
                   "high",
                   "unit",
                   "bottleneck",
                   "basis",
                   "simulated",
                   "checked",
                   "cuda",
                   "ttft_s",
                   "tpot_s",
                   "prefill_throughput",
                   "command"}};
  for (const MachineEstimate& result : machines) {
    const Estimate& estimate = result.estimate;
    const Workload& workload = result.workload;
    std::optional<double> low;
    std::optional<double> high;
    std::string bottleneck;
    if (estimate.prediction) {
      low = estimate.range.low;
      high = estimate.range.high;
      bottleneck = bottleneck_of(*estimate.prediction);
    }
    records.rows.push_back({result.machine.label,
                            gpu_name(result.machine),
                            int64_t{result.machine.model.cards},
                            workload.architecture.name,
                            name_of(workload.task),
                            name_of(workload.precision),
                            name_of(workload.stack),
                            name_of(estimate.fit.parallel),
                            cell_or_empty(estimate.fit.fits),
                            std::round(estimate.fit.footprint.total()),
                            std::round(estimate.fit.footprint.host),
                            cell_or_empty(estimate.throughput()),
                            cell_or_empty(low),
                            cell_or_empty(high),
                            std::string(workload.unit()),
                            bottleneck,
                            std::string(basis_name(estimate.is_measured())),
                            result.machine.simulated,
                            estimate.validated,
                            estimate.machine_model.runs_cuda()});
    std::ranges::move(serving_cells(workload, estimate), std::back_inserter(records.rows.back()));
  }
  return records;
}

Json estimate_json(const std::vector<MachineEstimate>& machines, const Currency& currency) {
  const MachineEstimate& first = machines.front();
  Json json{{"simulated", any_simulated(machines)},
            {"gpu", gpu_name(first.machine)},
            {"currency", currency.code},
            {"memory", ram_json(first.ram)},
            {"workload", workload_json(first.workload, first.estimate)}};
  add_scaling_json(first.workload, first.estimate, {}, json);
  for (const MachineEstimate& result : machines) {
    if (result.machine.file.empty()) continue;
    json["machines"].push_back({{"machine", result.machine.label},
                                {"file", result.machine.file},
                                {"gpu", gpu_name(result.machine)},
                                {"simulated", result.machine.simulated},
                                {"ratio", rounded(relative_speed(result, first))},
                                {"workload", workload_json(result.workload, result.estimate)}});
  }
  return json;
}

}  // namespace planner
