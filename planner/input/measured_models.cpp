#include "planner/input/measured_models.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "planner/hardware/host_memory.h"
#include "planner/hardware/machine_model.h"
#include "planner/input/measured_rates.h"
#include "planner/input/model_lookup.h"
#include "planner/input/models.h"
#include "planner/workload/weights.h"
#include "reports/model/card.h"
#include "reports/model/llm.h"
#include "reports/support/text.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::LlmRun;
using reports::Report;
using reports::text_of;

constexpr size_t kMaxRuns = 500;

std::optional<ModelArchitecture> architecture_of_run(const LlmRun& run, const ModelArchitecture* given_model) {
  const auto is_its_network = [&run](const ModelArchitecture& model) {
    return model.is_decoder() && reports::is_same_network({run.model, run.parameters}, {model.name, model.parameters});
  };
  if (given_model != nullptr && given_model->file_weights && is_its_network(*given_model) &&
      given_model->shipped_precision == find_precision(run.precision))
    return *given_model;
  // The name decides, unless the size shows that it is of another model.
  auto named = find_known_model(run.model);
  if (named && named->is_decoder() &&
      reports::is_same_network({named->name, run.parameters}, {named->name, named->parameters}))
    return named;
  if (given_model != nullptr && !given_model->file_weights && is_its_network(*given_model)) return *given_model;
  const auto known = std::ranges::find_if(known_models(), is_its_network);
  if (known == known_models().end()) return std::nullopt;
  return *known;
}

/// The type that the run names, unless its file is of another size, as those of mixed types are.
std::optional<Precision> precision_of(const LlmRun& run, Workload workload) {
  std::optional<Precision> named = find_precision(run.precision);
  if (run.precision == reports::kUnnamed) named = workload.architecture.shipped_precision;
  if (named && !llama_cpp_can_load(*named)) named.reset();
  if (!run.weights_bytes || workload.architecture.file_weights) return named;
  const auto size_error = [&](Precision precision) {
    workload.precision = precision;
    return std::abs(std::log(weight_bytes(workload) / *run.weights_bytes));
  };
  if (named && size_error(*named) < reports::threshold("same_weights_share")) return named;
  std::vector<Precision> types;
  for (size_t index = 0; index < names_of(Precision{}).size(); ++index) {
    if (llama_cpp_can_load(static_cast<Precision>(index))) types.push_back(static_cast<Precision>(index));
  }
  return std::ranges::min(types, {}, size_error);
}

std::optional<KvPrecision> kv_precision_of(const reports::Params& params) {
  if (!params.contains("kv_precision")) return KvPrecision::f16;
  const std::vector<std::string> names = names_of(KvPrecision{});
  const auto found = std::ranges::find(names, text_of(params, "kv_precision"));
  if (found == names.end()) return std::nullopt;
  return static_cast<KvPrecision>(found - names.begin());
}

/// Nothing if the model, or one of the run's settings, is not one that the planner knows.
std::optional<Workload> workload_of(const LlmRun& run, const ModelArchitecture* given_model) {
  const reports::Params& params = run.result->params;
  for (const char* key : {"override_tensor", "kv_on_host", "split_mode", "v_precision", "shared_prompt"}) {
    if (params.contains(key)) return std::nullopt;
  }
  const auto model = architecture_of_run(run, given_model);
  const auto kv_precision = kv_precision_of(params);
  if (!model || !kv_precision || run.users > kMaxSequences) return std::nullopt;
  Workload workload = with_stack(typical_workload(*model, run.is_prefill ? Task::prefill : Task::generate, run.users),
                                 SoftwareStack::llama_cpp);
  const auto precision = precision_of(run, workload);
  if (!precision) return std::nullopt;
  workload.precision = *precision;
  workload.kv_precision = *kv_precision;
  workload.depth = run.depth;
  workload.context = run.depth + run.tokens;
  workload.flash_attention = run.flash_attention.value_or(true);
  if (const auto tokens = reports::number_of(params, "micro_batch"); tokens >= 1.0 && tokens <= 1e6)
    workload.micro_batch = static_cast<int>(*tokens);
  if (run.cards.empty()) return workload;
  workload.gpu_layers = run.gpu_layers;
  if (run.cpu_moe_layers > 0 && model->is_mixture_of_experts()) workload.cpu_moe_layers = run.cpu_moe_layers;
  // Ollama moves to the CPU what does not fit.
  workload.offload = run.engine == "ollama";
  return workload;
}

/// Empty for the CPU alone. Nothing if a card is not in the catalog, or was not wholly the run's.
std::optional<std::vector<Part>> cards_of(const LlmRun& run, const Report& report, const Catalog& catalog) {
  std::vector<Part> parts;
  for (const reports::Card& card : reports::cards_of(report)) {
    if (std::ranges::count(run.cards, card.id) == 0) continue;
    const Part part = card_of(card.gpu, catalog);
    if (part.spec == nullptr || card.was_busy() || card.gpu.mig == true) return std::nullopt;
    parts.push_back(part);
  }
  if (parts.empty() != run.cards.empty()) return std::nullopt;
  return group_by_model(parts);
}

MachineModel machine_with(const std::vector<Part>& cards, const MeasuredMachine& measured) {
  const auto cpu = std::ranges::find(measured.parts, Kind::cpu, &Part::kind);
  const HostMemory ram{.peak_rate = peak_ram_rate(cpu == measured.parts.end() ? nullptr : &*cpu, {}),
                       .measured_rate = measured.rates->ram};
  if (cards.empty()) return cpu_machine_model(ram, measured.cores);
  MachineModel machine = machine_model_of(cards, measured.rates);
  machine.ram = ram;
  machine.host.cores = measured.cores;
  return machine;
}

/// With layers on both the cards and the host, the gap goes to the host if a good part of the time is spent there.
/// The cards' time is then corrected by the `earlier` runs.
std::optional<MeasuredRun> compare(const LlmRun& run, const Workload& workload, const std::vector<Part>& cards,
                                   MachineModel machine, const std::vector<MeasuredRun>& earlier) {
  // So that a run which is faster than the other pool's time alone gives no time below zero.
  constexpr double kSmallestRatio = 0.1;
  if (!machine.rates) return std::nullopt;
  const MemoryFit fit = fit_of(workload, machine);
  StepTimes step = predict(workload, machine, fit).step;
  const ModelArchitecture& model = workload.architecture;
  MeasuredRun compared{model.name,    model.parameters, workload.precision, model.is_mixture_of_experts(),
                       workload.task, workload.users,   run.mean_depth()};
  for (const Part& card : cards) compared.chips.push_back(card.spec);
  compared.chips = distinct_chips(compared.chips);
  double modelled = step.seconds() - step.host;
  if (step.host >= reports::threshold("host_bound_share") * step.seconds()) {
    machine.runs = runs_on(earlier, std::exchange(compared.chips, {}), /*with_host=*/false);
    step = predict(workload, machine, fit).step;
    modelled = step.host;
  } else {
    compared.streamed = run.is_prefill && fit.is_offloaded();
  }
  compared.time_ratio = std::max(1 + (step.items / run.tokens_per_s() - step.seconds()) / modelled, kSmallestRatio);
  return compared;
}

std::string describe_runs(const std::vector<MeasuredRun>& runs) {
  constexpr size_t kMaxNamed = 3;
  const bool has_generation = std::ranges::count(runs, Task::generate, &MeasuredRun::task) > 0;
  std::map<std::string, std::vector<double>> speeds_by_model;
  for (const MeasuredRun& run : runs) {
    if ((run.task == Task::generate) == has_generation)
      speeds_by_model[run.model + " in " + reports::name_of(run.precision)].push_back(1 / run.time_ratio);
  }
  std::vector<std::string> phrases;
  for (const auto& [model, speeds] : speeds_by_model) {
    if (phrases.size() < kMaxNamed)
      phrases.push_back(model + " at " + reports::format_percent(reports::median(speeds)));
  }
  return fmt::format(
      "From the report: llama.cpp ran {} of the predicted speed, which corrects like models on that hardware",
      reports::join(phrases));
}

/// Prefill differs as much between backends, so only generation counts.
void warn_of_slow_runs(const std::vector<MeasuredRun>& runs, MeasuredMachine& machine) {
  const auto slow = std::ranges::find_if(runs, [](const MeasuredRun& run) {
    return run.task == Task::generate && run.time_ratio >= reports::threshold("surprising_run_ratio");
  });
  if (slow == runs.end()) return;
  machine.findings.push_back(
      {.code = "report_model_slow",
       .severity = reports::Severity::warning,
       .message =
           fmt::format("The report's {} generated at only {} of the predicted speed, and the estimates follow it.",
                       slow->model, reports::format_percent(1 / slow->time_ratio)),
       .remedy =
           "Check that the layers were on the GPU, that llama.cpp had all cores, and that nothing else was running."});
}

reports::Finding unused_finding(const std::set<std::string>& models) {
  return {.code = "report_model_unused",
          .message = fmt::format("The report's runs of {} correct no estimate.", *models.begin()),
          .remedy =
              "Only runs of llama.cpp count, of a known model and precision, on an idle card of the catalog or the "
              "CPU. For another model, give its GGUF file as --model."};
}

}  // namespace

void add_measured_models(const Report& report, const ModelArchitecture* given_model, const Catalog& catalog,
                         MeasuredMachine& machine) {
  std::vector<LlmRun> runs = reports::llm_runs(report);
  if (runs.empty()) return;
  if (!machine.rates) machine.rates.emplace();
  runs.resize(std::min(runs.size(), kMaxRuns));
  // Runs on the cards alone come first, so that the cards' error is not taken for the host's in the others.
  std::ranges::stable_partition(runs, [](const LlmRun& run) { return !run.gpu_layers && run.cpu_moe_layers == 0; });
  std::vector<MeasuredRun> compared;
  std::set<std::string> unused;
  for (const LlmRun& run : runs) {
    if (!run.shows_steady_rate()) continue;
    const auto workload = run.ran_on_llama_cpp() || run.engine.empty() ? workload_of(run, given_model) : std::nullopt;
    const auto cards = cards_of(run, report, catalog);
    std::optional<MeasuredRun> found;
    if (workload && cards) found = compare(run, *workload, *cards, machine_with(*cards, machine), compared);
    if (found) {
      compared.push_back(*found);
    } else {
      unused.insert(run.model);
    }
  }
  machine.rates->runs = compared;
  if (!compared.empty()) {
    machine.assumptions.push_back(describe_runs(compared));
    warn_of_slow_runs(compared, machine);
  } else if (!unused.empty()) {
    machine.findings.push_back(unused_finding(unused));
  }
}

}  // namespace planner
