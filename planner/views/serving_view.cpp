// The parts of an estimate that only a language model's inference has.

#include <fmt/core.h>

#include "planner/views/labels.h"
#include "planner/views/sections.h"
#include "planner/workload/engine.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

std::string generation_text(const Workload& workload, const Estimate& estimate) {
  const double each_user = 1 / estimate.latency->output_token_s.value_or(1);
  const double per_throughput = each_user / estimate.prediction->throughput();
  const char* whose = workload.users > 1 ? " for each user" : "";
  return fmt::format("about {}{}, likely {} to {}, at a depth of {} tokens", rate_text(workload, each_user), whose,
                     rate_number(estimate.range.low * per_throughput),
                     rate_number(estimate.range.high * per_throughput), format_number(workload.mean_depth()));
}

std::string offload_text(const Workload& workload, const MemoryFit& fit) {
  const Placement& placement = *fit.placement;
  std::vector<std::string> parts;
  const double layers = workload.architecture.layers;
  if (placement.host.layers > 0)
    parts.push_back(fmt::format("{:g} of {:g} layers", std::min<double>(placement.host.layers, layers), layers));
  if (placement.cpu_moe_layers > placement.host.layers)
    parts.push_back("the experts of " +
                    counted(placement.cpu_moe_layers - placement.host.layers, parts.empty() ? "layer" : "more layer"));
  return fmt::format("{}; that takes {} of RAM with the system", join(parts, " and "), format_size(fit.footprint.host));
}

/// What the command leaves to the user on several GPUs.
std::string how_to_start(const Estimate& estimate) {
  const MachineModel& machine = estimate.machine_model;
  const MemoryFit& fit = estimate.fit;
  if (machine.cards < 2) return "";
  const bool has_replicas = fit.parallel == Parallelism::data;
  if (machine.unified_memory) {
    const char* step = fit.placement ? "Join them by their fastest network ports, and start rpc-server on the others."
                                     : "Join them by their fastest network ports, and start a Ray cluster on them.";
    return fmt::format("These are {} machines. {}", machine.cards, has_replicas ? "Run it on each." : step);
  }
  if (!fit.placement) return "";
  if (has_replicas) return "Start one for each card, with its own --main-gpu and --port.";
  if (machine.mixed_cards.empty() || fit.parallel != Parallelism::layer) return "";
  return "Put --tensor-split in the order of `llama-server --list-devices`.";
}

std::string size_cell(double bytes) { return bytes > 0 ? format_size(bytes) : ""; }

std::vector<std::string> pool_row(std::string name, const PoolLoad& pool, std::optional<double> available) {
  return {std::move(name),
          pool.layers > 0 ? std::to_string(pool.layers) : "",
          size_cell(pool.bytes.weights),
          size_cell(pool.bytes.kv_cache),
          size_cell(pool.bytes.activations + pool.bytes.runtime),
          size_cell(pool.bytes.total()),
          available ? format_size(*available) : "unknown"};
}

}  // namespace

Facts serving_facts(const Workload& workload, const Estimate& estimate) {
  Facts facts;
  if ((estimate.fit.fits == false && !estimate.fit.running_users) || !estimate.latency) return facts;
  // For one user with no prompt, the headline has this figure.
  const bool differs_from_throughput = workload.prompt > 0 || workload.users > 1;
  if (workload.task == Task::generate && differs_from_throughput)
    facts.rows.emplace_back("Generation", generation_text(workload, estimate));
  std::string first_token = latency_text(workload, estimate);
  if (workload.users == 1) first_token += ", read at " + rate_text(workload, estimate.latency->prefill_throughput);
  facts.rows.emplace_back("First token", first_token);
  if (estimate.fit.is_offloaded() && estimate.machine_model.cards > 0)
    facts.rows.emplace_back("In host RAM", offload_text(workload, estimate.fit));
  return facts;
}

std::string engine_remarks(const Workload& workload, const Estimate& estimate) {
  return trim(describe_files_needed(workload) + " " + how_to_start(estimate));
}

void add_engine_command(const Workload& workload, const Estimate& estimate, Document& document) {
  const auto command = engine_command(workload, estimate.machine_model, estimate.fit);
  if (!command) return;
  document.add(Diagram{{*command}});
  const std::string remarks = engine_remarks(workload, estimate);
  if (!remarks.empty()) document.add(Paragraph{remarks});
}

Table pools_table(const Estimate& estimate) {
  const Placement& placement = *estimate.fit.placement;
  const MachineModel& machine = estimate.machine_model;
  Table table{{{"Memory"},
               {"Layers", true},
               {"Weights", true},
               {"KV cache", true},
               {"Buffers", true},
               {"Total", true},
               {"Available", true}}};
  for (size_t card = 0; card < placement.cards.size(); ++card) {
    const PoolLoad& pool = placement.cards[card];
    const std::string name = machine.mixed_cards.empty() ? fmt::format("GPU {}", card) : machine.mixed_cards[card].name;
    table.rows.push_back(pool_row(name, pool, machine.capacity ? std::optional(pool.capacity) : std::nullopt));
  }
  if (placement.uses_host()) table.rows.push_back(pool_row("Host RAM", placement.host, machine.ram.bytes));
  return table;
}

}  // namespace planner
