#include <fmt/core.h>

#include <algorithm>

#include "planner/cli/advice_trials.h"
#include "planner/cli/commands.h"
#include "planner/cli/cost_flags.h"
#include "planner/cli/defaults.h"
#include "planner/cli/flag_values.h"
#include "planner/cli/machine_flags.h"
#include "planner/cli/work_assumptions.h"
#include "planner/cli/work_flags.h"
#include "planner/search/advise.h"
#include "planner/search/speed_checks.h"
#include "planner/views/views.h"
#include "planner/workload/engine.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

RamAdvice ram_for_cards(const Workload& workload, const std::vector<Part>& cards) {
  const Build build{cards};
  return ram_advice(BuildHardware(build), {.workload = workload});
}

Workload workload_on(const GivenMachine& machine, const Workload& asked) {
  Workload workload = suited_to(asked, machine.model);
  if (!workload.chosen_fabric) workload.chosen_fabric = machine.fabric;
  if (machine.cards.empty() && workload.stack != SoftwareStack::llama_cpp) {
    throw InputError(
        "--gpu: the CPU alone is modelled only for a language model's inference with llama.cpp. Give a GPU.");
  }
  check_parallelism(workload, machine.model.cards);
  return workload;
}

/// Where RAM holds none of the model, the need is an allowance, so a shortfall is no error.
void check_host_ram(const Estimate& estimate, std::vector<Finding>& findings) {
  const MachineModel& machine = estimate.machine_model;
  const double needed = estimate.fit.footprint.host;
  if (estimate.fit.lacks_ram || machine.unified_memory || !machine.ram.bytes || needed <= *machine.ram.bytes) return;
  findings.push_back(
      {.code = "ram_too_small",
       .severity = Severity::warning,
       .message = fmt::format("The workload and the system need about {} of host RAM, and the machine has {}.",
                              format_size(needed), format_size(*machine.ram.bytes)),
       .remedy = "Add RAM, or expect swapping."});
}

std::vector<GivenMachine> machines_for(const Arguments& arguments, const Workload& asked, const Catalog& catalog) {
  return read_machines(arguments, catalog, asked.stack == SoftwareStack::llama_cpp);
}

Trial try_estimate(const Arguments& arguments, size_t index, const Catalog& catalog) {
  const Workload asked = read_work(arguments);
  const GivenMachine machine = machines_for(arguments, asked, catalog).at(index);
  const Workload workload = workload_on(machine, asked);
  const Estimate estimate = estimate_of(workload, machine.model);
  Trial trial{.has_circuit = false};
  if (estimate.fit.fits == false) return trial;
  trial.lowest_price = 0;
  if (estimate.prediction) trial.lower_targets = reachable_targets(workload, estimate);
  return trial;
}

MachineEstimate estimate_machine(const Arguments& arguments, const Workload& asked, const GivenMachine& machine,
                                 const Catalog& catalog, const AdviceScope& advice) {
  const Workload workload = workload_on(machine, asked);
  MachineEstimate result{.machine = machine,
                         .estimate = estimate_of(workload, machine.model),
                         .ram = ram_for_cards(workload, machine.cards),
                         .assumptions = describe_machine(machine, workload),
                         .workload = workload,
                         .shows_scaling = asks_for_scaling(arguments, workload)};
  // With a report, what no flag gave was measured.
  if (machine.file.empty()) result.assumptions = mark_defaults(std::move(result.assumptions), arguments);
  for (const Part& card : machine.cards) record_rate_sources(card, machine.measured, result.estimate);
  result.findings = advise(workload, machine.cards, catalog, advice, result.estimate);
  append(result.findings, check_speed(workload, result.estimate));
  check_host_ram(result.estimate, result.findings);
  append(result.findings, machine.findings);
  if (!machine.model.rates) result.findings.push_back(speed_unknown(machine.cards));
  sort_by_severity(result.findings);
  return result;
}

/// The settings of the host, where they set the speed.
void add_host_defaults(const MachineEstimate& result, const Arguments& arguments, Defaults& defaults) {
  const MachineModel& model = result.machine.model;
  if (!result.machine.file.empty()) return;
  if (model.unified_memory && !arguments.has("--ram"))
    defaults.emplace_back("--ram", fmt::format("{:g}G", result.machine.cards.front().gb.value_or(0)));
  const bool uses_host = model.cards == 0 || result.estimate.fit.is_offloaded();
  if (uses_host && !arguments.has("--ram-speed"))
    defaults.emplace_back("--ram-speed",
                          fmt::format("{:.0f}GB/s", model.ram.peak_rate.value_or(constants().ram_gb_s * 1e9) / 1e9));
}

}  // namespace

Exit run_estimate(const Arguments& arguments) {
  const Output output = read_output(arguments);
  if (!arguments.has("--from") && !arguments.has("--gpu"))
    throw InputError("estimate needs a GPU. Give --gpu NAME or --from REPORT.");
  const Workload asked = read_work(arguments);
  const Catalog catalog = catalog_for_machine(arguments);
  std::vector<MachineEstimate> machines;
  for (const GivenMachine& machine : machines_for(arguments, asked, catalog)) {
    const auto try_command = [&, index = machines.size()](const Arguments& changed) {
      return try_estimate(changed, index, catalog);
    };
    machines.push_back(
        estimate_machine(arguments, asked, machine, catalog, {complete_by_trial(arguments, try_command)}));
  }
  std::vector<std::string> assumptions = mark_defaults(describe_work(machines.front().workload), arguments);
  if (catalog.currency != &us_dollar())
    assumptions.push_back("Prices are converted at " + describe_rate(*catalog.currency));
  if (shows_details(arguments, output)) {
    emit(estimate_view(machines, *catalog.currency, assumptions), output);
  } else {
    Defaults defaults = workload_defaults(machines.front().workload, arguments);
    add_host_defaults(machines.front(), arguments, defaults);
    const auto brief_view = output.format == Format::page ? estimate_page : estimate_screen;
    emit(brief_view(machines, *catalog.currency, defaults), output);
  }
  return exit_status(findings_of(machines), arguments.has("--strict"));
}

Command estimate_command() {
  std::vector<Flag> flags = machine_flags();
  append(flags, {{"--from", "REPORT", "Use the measurements of a gpubench report. Repeat to compare machines", true},
                 {"--currency", "CODE", "Currency for the prices of suggested upgrades (default: USD)"},
                 exchange_rate_flag(),
                 details_flag()});
  append(flags, work_flags());
  return {.name = "estimate",
          .help = "Estimate whether a workload fits on a given machine, and how fast it runs",
          .examples =
              "  gpuplan estimate --gpu 3090 --gpus 2 --model llama3.3:70b\n"
              "  gpuplan estimate --gpu 5070 --ram 96G --ram-speed ddr5-6000x2 --model gpt-oss-120b --offload\n"
              "  gpuplan estimate --gpu 'M4 Max' --ram 64G --model ./model.gguf --prompt 8k --context 9k\n"
              "  gpuplan estimate --gpu 4090 --model llama-3-8b --task qlora --context 4k --tokens 100M\n"
              "  gpuplan estimate --gpu 5090 --model qwen3-8b --users 32 --prompt 1k --tokens-per-second 30\n"
              "  gpuplan estimate --gpu 4090 --model flux.1-dev --offload --resolution 1024x1024\n"
              "  gpuplan estimate --from old.json --from new.json --model ./config.json --task lora\n\n"
              "Exit status: 0 it fits, 1 it does not or misses a target, 2 bad input.",
          .flags = flags,
          .run = run_estimate};
}

}  // namespace planner
