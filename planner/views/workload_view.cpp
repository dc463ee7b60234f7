#include <fmt/core.h>

#include <algorithm>

#include "planner/views/labels.h"
#include "planner/views/sections.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string model_size_text(const ModelArchitecture& model) {
  std::string text = count_text(model.parameters) + " parameters";
  if (model.expert_parameters > 0)
    text += fmt::format(", {} of them active per token", count_text(model.active_parameters()));
  return text;
}

std::string parallelism_text(Parallelism parallel) {
  constexpr std::array kTitles{"data parallel, with a full copy of the model on each GPU",
                               "the layers are divided among the GPUs",
                               "tensor parallel, with every matrix split across the GPUs",
                               "FSDP, with weights, gradients and optimizer state sharded"};
  return fmt::format("{} (--parallel {})", kTitles.at(static_cast<size_t>(parallel)), name_of(parallel));
}

/// The largest batch, number of users and context that fit. Empty if none does.
std::string limits_text(const Workload& workload, const MaxSizes& largest) {
  std::vector<std::string> limits;
  if (largest.batch > 0) limits.push_back("a batch of " + format_number(*largest.batch));
  if (largest.users > 0)
    limits.push_back(fmt::format("{} at this context length with --stack {}", counted(*largest.users, "user"),
                                 name_of(workload.stack)));
  if (largest.context > 0) {
    limits.push_back(fmt::format("a context of {} tokens", format_number(*largest.context)));
    if (largest.context == workload.architecture.max_context_length) limits.back() += ", the model's own limit";
  }
  return join(limits, ", or ");
}

/// Whether one figure for each GPU would not do, because the cards differ or host RAM holds layers.
bool has_unlike_pools(const Estimate& estimate) {
  if (!estimate.fit.placement) return false;
  const bool has_unlike_cards =
      !estimate.machine_model.mixed_cards.empty() && estimate.fit.parallel == Parallelism::layer;
  return estimate.fit.is_offloaded() || has_unlike_cards;
}

Facts memory_facts(const Workload& workload, const Estimate& estimate) {
  const MemoryFootprint& bytes = estimate.fit.footprint;
  const Range range = memory_range(bytes);
  Facts facts{{{"Model", model_size_text(workload.architecture)}}};
  if (workload.is_serving() || workload.is_diffusion()) {
    const double weights = weight_bytes(workload);
    facts.rows.emplace_back("Weights", fmt::format("{}, at {:.2f} bits a weight", format_size(weights),
                                                   weights * 8 / workload.architecture.parameters));
  }
  if (!has_unlike_pools(estimate)) {
    facts.rows.emplace_back("Needed", fmt::format("{} of VRAM per GPU, likely {} to {}", format_size(bytes.total()),
                                                  format_size(range.low), format_size(range.high)));
    if (estimate.fit.fits.has_value()) facts.rows.emplace_back("Available", format_size(estimate.fit.available));
  }
  if (estimate.machine_model.cards > 1) facts.rows.emplace_back("Multi-GPU", parallelism_text(estimate.fit.parallel));
  if (workload.is_serving()) {
    const double bytes_per_token = kv_cache_bytes(workload, workload.context) / workload.context;
    facts.rows.emplace_back("KV cache", format_number(bytes_per_token) + " bytes per token");
  }
  if (const std::string limits = limits_text(workload, estimate.largest); !limits.empty())
    facts.rows.emplace_back("Fits up to", limits);
  facts.rows.emplace_back("Host RAM", "about " + format_size(bytes.host) + " for this workload");
  return facts;
}

Table memory_table(const MemoryFootprint& bytes) {
  Table table{{{"VRAM per GPU"}, {"Size", true}}};
  const auto add = [&table](const char* name, double size) {
    if (size > 0) table.rows.push_back({name, format_size(size)});
  };
  add("Weights", bytes.weights);
  add("Gradients", bytes.gradients);
  add("Optimizer state", bytes.optimizer);
  add("Activations", bytes.activations);
  add("KV cache", bytes.kv_cache);
  add("Runtime overhead", bytes.runtime);
  add("Total", bytes.total());
  return table;
}

std::string communication_text(const Workload& workload, const Estimate& estimate) {
  const MachineModel& machine_model = estimate.machine_model;
  const bool uses_network = workload.nodes > 1;
  const std::string over_network = "between machines at " + format_quantity(workload.fabric().bus_rate, "B/s");
  if (machine_model.cards <= 1) return uses_network ? over_network : "to and from host RAM";
  if (estimate.fit.parallel == Parallelism::layer) return "activations from one GPU to the next";

  constexpr std::array kRoutes{"through host RAM, as these GPUs have no peer-to-peer", "over PCIe", "over NVLink"};
  std::string text = fmt::format("at {} {}", format_quantity(machine_model.link.bus_rate(machine_model.cards), "B/s"),
                                 kRoutes.at(static_cast<size_t>(machine_model.link.route)));
  if (workload.offload) text += ", and offloading to host RAM";
  if (uses_network) text += ", and " + over_network;
  return text;
}

const char* step_title(const Workload& workload) {
  if (workload.task == Task::generate) return "Per token";
  if (workload.is_serving()) return "Per prompt";
  return "Per batch";
}

const char* gemm_basis(const Estimate& estimate, bool simulated) {
  if (!estimate.gemm_measured && estimate.peak_estimated) return "modelled from an estimated peak";
  return basis_title(estimate.gemm_measured, simulated);
}

std::string host_text(const MachineModel& machine_model) {
  const double rate = host_rates(machine_model.ram, machine_model.host.cores).memory;
  return fmt::format("host RAM bandwidth of {} ({})", format_quantity(rate, "B/s"),
                     basis_name(machine_model.ram.measured_rate.has_value()));
}

/// Where the time of one step goes.
Table step_table(const Workload& workload, const Estimate& estimate, bool simulated) {
  const StepTimes& step = estimate.prediction->step;
  const CardRates& rates = *estimate.machine_model.rates;
  Table table{{{step_title(workload)}, {"Time", true}, {"Share", true}, {""}}};
  const auto add = [&](const char* name, double seconds, const std::string& remark) {
    if (seconds > 0)
      table.rows.push_back({name, format_quantity(seconds, "s"), format_percent(seconds / step.seconds()), remark});
  };
  add("Compute", step.compute,
      fmt::format("16-bit GEMM at {} ({})", format_quantity(rates.half, "FLOP/s"), gemm_basis(estimate, simulated)));
  add("Memory", step.memory,
      fmt::format("VRAM bandwidth of {} ({})", format_quantity(rates.memory, "B/s"),
                  basis_title(estimate.memory_measured, simulated)));
  add("Overhead", step.overhead, "kernel launches and scheduling");
  add("Communication", step.communication, communication_text(workload, estimate));
  add("CPU", step.host, host_text(estimate.machine_model));
  add("Power cap", step.power_cap, "lower clock speed");
  add("Heat", step.heat, "thermal throttling");
  add("Data loading", step.input, "waiting for the next batch");
  add("Total", step.seconds(), "");
  return table;
}

std::string data_loading_text(const Estimate& estimate) {
  const Prediction& predicted = *estimate.prediction;
  const HostResources& host = estimate.machine_model.host;
  const double busy_s = predicted.step.seconds() - predicted.step.input;
  std::string disk = format_quantity(predicted.demand.disk_bytes / busy_s, "B/s") + " from disk";
  if (host.disk_rate) disk += fmt::format(" ({} available)", format_quantity(*host.disk_rate, "B/s"));
  std::string cores = format_short(std::max(predicted.demand.core_seconds / busy_s, 0.1), 1) + " CPU cores";
  if (host.cores) cores += fmt::format(" ({:g} available)", *host.cores);
  return fmt::format("keeping the GPUs busy takes {}, {}, and {} of each GPU's {} PCIe link", disk, cores,
                     format_percent(predicted.input_times.copy / busy_s),
                     format_quantity(estimate.machine_model.link.copy_rate(), "B/s"));
}

const char* range_basis(const Estimate& estimate) {
  if (estimate.validated)
    return "covers 95% of published benchmarks of this kind, on GPUs or models held out of the fit";
  return "a wide guess, because no published benchmark of this kind has validated the prediction";
}

Facts speed_facts(const Workload& workload, const Estimate& estimate, const Currency& currency) {
  const Prediction& predicted = *estimate.prediction;
  std::string speed = speed_text(workload, estimate);
  if (estimate.fit.fits == false) speed += estimate.fit.lacks_ram ? ", if it fit in RAM" : ", if it fit in VRAM";
  if (workload.task == Task::generate && workload.prompt > 0) speed += ", with the time of the prompt counted";
  Facts facts{{{"Throughput", speed}}};
  if (workload.task == Task::generate && workload.users > 1)
    facts.rows.emplace_back("Per user", rate_text(workload, predicted.throughput() / workload.users) +
                                            ", with the waits for a first token");
  facts.rows.emplace_back("Likely range", range_basis(estimate));
  facts.rows.emplace_back("Bottleneck", bottleneck_title(predicted));
  if (workload.architecture.image_size > 0) facts.rows.emplace_back("Data loading", data_loading_text(estimate));
  if (!estimate.speedups.empty())
    facts.rows.emplace_back("Cheapest fix", speedup_text(estimate.speedups.front(), predicted, currency));
  return facts;
}

}  // namespace

Facts limit_facts(const Workload& workload, const Estimate& estimate) {
  Facts facts;
  if (estimate.fit.fits == false) return facts;
  if (estimate.machine_model.cards > 1) facts.rows.emplace_back("Multi-GPU", parallelism_text(estimate.fit.parallel));
  if (const std::string limits = limits_text(workload, estimate.largest); !limits.empty())
    facts.rows.emplace_back("Fits up to", limits);
  if (estimate.prediction) facts.rows.emplace_back("Bottleneck", bottleneck_title(*estimate.prediction));
  return facts;
}

void add_workload(const Workload& workload, const Estimate& estimate, bool simulated, const Currency& currency,
                  Document& document) {
  document.add(Heading{estimate.fit.is_offloaded() ? "Memory" : "GPU memory"});
  document.add(memory_facts(workload, estimate));
  document.add(has_unlike_pools(estimate) ? pools_table(estimate) : memory_table(estimate.fit.footprint));
  add_ways_to_fit(workload, estimate.ways_to_fit, currency, document);
  if (!estimate.prediction) return;
  document.add(Heading{"Speed"});
  document.add(speed_facts(workload, estimate, currency));
  document.add(step_table(workload, estimate, simulated));
  add_speedups(estimate, currency, document);
  add_load_curve(workload, estimate, document);
}

}  // namespace planner
