#include <fmt/core.h>

#include <algorithm>

#include "planner/cli/commands.h"
#include "planner/cli/cost_flags.h"
#include "planner/cli/flag_values.h"
#include "planner/cli/work_flags.h"
#include "planner/hardware/machine_model.h"
#include "planner/hardware/power.h"
#include "planner/input/measured.h"
#include "planner/search/advise.h"
#include "planner/views/views.h"
#include "reports/model/report_json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

constexpr int kMaxEstimatedCards = 64;

/// From "gen4x8", "pcie4.0x8" or "x8", which keeps the generation of `current`. Nothing if no such slot exists.
std::optional<GpuLink> parse_pcie_slot(std::string name, const GpuLink& current) {
  for (const std::string_view word : {"pcie", "gen", ".0"}) {
    if (const size_t at = name.find(word); at != std::string::npos) name.erase(at, word.size());
  }
  const std::vector<std::string> numbers = split(name, 'x');
  if (numbers.size() != 2) return std::nullopt;
  double gen = current.gen;
  if (!numbers[0].empty()) gen = read_number(numbers[0]).value_or(0);
  const double lanes = read_number(numbers[1]).value_or(0);
  constexpr std::array kGenerations{1, 2, 3, 4, 5, 6};
  constexpr std::array kWidths{1, 2, 4, 8, 16};
  if (std::ranges::count(kGenerations, gen) == 0 || std::ranges::count(kWidths, lanes) == 0) return std::nullopt;
  return GpuLink{static_cast<int>(gen), static_cast<int>(lanes), GpuRoute::peer, current.nvlink_rate};
}

void read_link(const std::string& text, const Part& card, GpuLink& link) {
  link.measured_allreduce.reset();
  std::string name = lower(text);
  std::erase_if(name, [](char c) { return c == ' ' || c == '-'; });
  if (name == "nvlink") {
    if (link.nvlink_rate == 0)
      throw InputError(
          fmt::format("--link: the catalog has no NVLink bandwidth for the {}. Give a PCIe link.", card.name));
    link.route = GpuRoute::nvlink;
    return;
  }
  const std::optional<GpuLink> slot = parse_pcie_slot(name, link);
  if (!slot)
    throw InputError(
        fmt::format("--link: cannot use {}. Give a PCIe link such as gen4x8 or x4, or nvlink.", in_quotes(text)));
  link = slower_of(link, *slot);
  link.measured_copy_rate.reset();
}

double parse_disk_rate(std::string text) {
  if (lower(text).ends_with("/s")) text.resize(text.size() - 2);
  const auto rate = static_cast<double>(parse_bytes(text, "--disk"));
  if (rate < 1e5) throw InputError("--disk: that is under 100 kB/s. Give a rate with its unit, such as 500MB/s.");
  return rate;
}

void read_power_cap(const Arguments& arguments, Part& card) {
  const auto watts = watts_flag(arguments, "--power-cap");
  if (!watts) return;
  card.power_cap_w = watts;
  const double lowest_w = min_power_cap(card);
  if (*watts < std::max(lowest_w / 2, 1.0))
    throw InputError(
        fmt::format("--power-cap: the {} does not go that low. Give about {:.0f} W or more.", card.name, lowest_w));
}

/// A measured or given slowdown has no range.
void set_exact_slowdown(double share, MachineModel& machine_model) {
  machine_model.slowdown = share;
  machine_model.min_slowdown = share;
  machine_model.max_slowdown = share;
}

/// The machine around the GPUs: as measured, then as the flags override it.
MachineModel read_machine_model(const Arguments& arguments, const MeasuredMachine& measured, const Part& card) {
  MachineModel machine_model = machine_model_of(card, card.count, measured.rates);
  machine_model.host.cores = measured.cores;
  const auto& rates = measured.rates;
  const bool soak_applies = rates && rates->soaked_cards > 0 && machine_model.cards >= rates->soaked_cards;
  if (soak_applies) set_exact_slowdown(rates->slowdown, machine_model);
  if (const auto text = arguments.get("--link")) read_link(*text, card, machine_model.link);
  if (const auto text = arguments.get("--disk")) machine_model.host.disk_rate = parse_disk_rate(*text);
  if (const auto cores = count_flag(arguments, "--cores", 1, 4096)) machine_model.host.cores = *cores;
  if (const auto text = arguments.get("--slowdown"))
    set_exact_slowdown(parse_share(*text, "--slowdown"), machine_model);
  return machine_model;
}

std::string describe_link(const MachineModel& machine_model) {
  const GpuLink& link = machine_model.link;
  std::string text = fmt::format("PCIe {}.0 x{}", link.gen, link.lanes);
  if (link.route == GpuRoute::nvlink && machine_model.cards > 1) text = "NVLink";
  if (!link.measured_copy_rate) return text;
  const char* which = machine_model.cards > 1 ? "the slowest measured" : "measured";
  return fmt::format("{}, {} at {}", text, which, format_quantity(*link.measured_copy_rate, "B/s"));
}

std::string describe_host(const HostResources& host) {
  std::string disk = "a disk that is fast enough";
  if (host.disk_rate) disk = "a disk that reads " + format_quantity(*host.disk_rate, "B/s");
  std::string cpu = "enough CPU cores";
  if (host.cores) cpu = fmt::format("{:g} CPU cores", *host.cores);
  return fmt::format("{} (--disk); {} (--cores)", disk, cpu);
}

std::string describe_machine_model(const Workload& workload, const MachineModel& machine_model) {
  const char* cap = machine_model.capped ? "a power cap" : "no power cap";
  std::string text = fmt::format("{} (--link); {} (--power-cap); {} lost to thermal throttling (--slowdown)",
                                 describe_link(machine_model), cap, format_percent(machine_model.slowdown, 1));
  if (!workload.is_serving()) text += "; " + describe_host(machine_model.host);
  return text;
}

RamAdvice ram_for_cards(const Workload& workload, const Part& card) {
  const std::array cards{Item{&card, card.count}};
  Hardware parts;
  parts[Kind::gpu] = cards;
  return ram_advice(parts, {.workload = workload});
}

/// `card` is the GPU model, and `measured` is empty if there is no report.
MachineEstimate estimate_machine(const Arguments& arguments, Workload workload, Part card,
                                 const MeasuredMachine& measured, const Catalog& catalog) {
  if (!workload.chosen_fabric) workload.chosen_fabric = measured.fabric;
  card.count = count_flag(arguments, "--gpus", 1, kMaxEstimatedCards).value_or(std::max(measured.cards, 1));
  check_parallelism(workload, card.count);
  read_power_cap(arguments, card);
  const MachineModel machine_model = read_machine_model(arguments, measured, card);

  MachineEstimate result;
  result.card = card;
  result.workload = workload;
  result.shows_scaling = asks_for_scaling(arguments, workload);
  result.estimate = estimate_of(workload, machine_model);
  record_rate_sources(card, measured.rates, result.estimate);
  result.findings = advise(workload, card, catalog, result.estimate);
  append(result.findings, measured.findings);
  result.ram = ram_for_cards(workload, card);
  result.assumptions = measured.assumptions;
  if (machine_model.rates) {
    result.assumptions.push_back(describe_machine_model(workload, machine_model));
  } else {
    result.findings.push_back(
        {.code = "unknown",
         .severity = Severity::note,
         .message = fmt::format("The speed is unknown: the {} is not in the catalog.", card.name),
         .remedy = "Give --from a report that measures its GEMM throughput and memory bandwidth."});
  }
  sort_by_severity(result.findings);
  return result;
}

/// `named` is the card of --gpu.
MachineEstimate estimate_from_report(const Arguments& arguments, const Workload& workload, const std::string& path,
                                     const std::optional<Part>& named, const Catalog& catalog) {
  const Report report = read_report(path);
  const GpuSpec* wanted = named ? named->spec : nullptr;
  const MeasuredMachine measured = read_machine(report, wanted, catalog);
  const std::optional<Part>& card = measured.card ? measured.card : named;
  if (!card) throw InputError(path + ": has no GPU. Give --gpu, or the report of another machine.");
  MachineEstimate result = estimate_machine(arguments, workload, *card, measured, catalog);
  result.label = report.machine.label;
  if (result.label.empty()) result.label = path;
  result.file = path;
  result.simulated = report.simulated;
  return result;
}

/// Imported parts are slow to load, so they are read only for a card that the built-in catalog lacks.
Catalog catalog_for_gpu(const Arguments& arguments) {
  Catalog catalog = built_in_catalog(read_currency(arguments));
  const auto name = arguments.get("--gpu");
  if (name && !catalog.find(Kind::gpu, *name, "--gpu").part) return load_catalog(*catalog.currency);
  return catalog;
}

}  // namespace

Exit run_estimate(const Arguments& arguments) {
  const Output output = read_output(arguments);
  const std::vector<std::string> paths = arguments.all("--from");
  if (paths.empty() && !arguments.has("--gpu"))
    throw InputError("estimate needs a GPU. Give --gpu NAME or --from REPORT.");
  const Workload workload = read_work(arguments);
  const Catalog catalog = catalog_for_gpu(arguments);
  const std::optional<Part> named = named_card(arguments, catalog);

  std::vector<MachineEstimate> machines;
  if (paths.empty()) machines.push_back(estimate_machine(arguments, workload, *named, {}, catalog));
  for (const std::string& path : paths)
    machines.push_back(estimate_from_report(arguments, workload, path, named, catalog));

  std::vector<std::string> assumptions = describe_work(workload);
  if (catalog.currency != &us_dollar())
    assumptions.push_back("Prices are converted at " + describe_rate(*catalog.currency));
  emit(estimate_view(workload, machines, *catalog.currency, assumptions), output);
  return exit_status(findings_of(machines), arguments.has("--strict"));
}

Command estimate_command() {
  std::vector<Flag> flags{
      gpu_flag(),
      {"--gpus", "N", "Number of GPUs, from 1 to 64 (default: as in --from, else 1)"},
      {"--from", "REPORT", "Use the measurements of a gpubench report. Repeat to compare machines", true},
      {"--link", "LINK", "PCIe link, such as gen4x8, or nvlink (default: the GPU's full link)"},
      {"--power-cap", "W", "Power limit per GPU"},
      {"--slowdown", "SHARE", "Speed lost to thermal throttling, such as 10% (default: none)"},
      {"--disk", "RATE", "Disk read speed, such as 500MB/s (default: fast enough)"},
      {"--cores", "N", "CPU cores for preprocessing (default: enough)"},
      {"--currency", "CODE", "Currency for the prices of suggested upgrades (default: USD)"},
      exchange_rate_flag()};
  append(flags, work_flags());
  return {.name = "estimate",
          .help = "Estimate whether a workload fits in the VRAM of given GPUs, and how fast it runs",
          .examples =
              "  gpuplan estimate --gpu 4090 --model llama-3-8b --task qlora --context 4k\n"
              "  gpuplan estimate --gpu 3090 --gpus 2 --model llama-3-70b --precision q4_k_m\n"
              "  gpuplan estimate --from old.json --from new.json --model ./config.json --task lora\n\n"
              "Exit status: 0 it fits, 1 it does not, 2 bad input.",
          .flags = flags,
          .run = run_estimate};
}

}  // namespace planner
