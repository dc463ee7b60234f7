#include "planner/input/measured.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/input/measured_training.h"
#include "reports/diagnosis/diagnosis.h"
#include "reports/gpu/expected_rates.h"
#include "reports/model/collectives.h"
#include "reports/model/figures.h"
#include "reports/support/text.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::Card;
using reports::Gpu;
using reports::MetricKind;
using reports::Report;
using reports::Severity;

constexpr double kMinSoakSeconds = 120;

Part card_of(const Gpu& gpu, const Catalog& catalog) {
  const std::string name = gpu.name.value_or("");
  const double gb = std::round(static_cast<double>(gpu.memory_bytes.value_or(0)) / reports::kGiB);
  if (const reports::GpuSpec* spec = reports::identify_gpu(name)) {
    Part card = catalog.card_of_chip(*spec);
    // Some names cover cards with half or twice the memory. ECC and the driver take less than that.
    if (gb > 0 && std::abs(gb / spec->vram_gb - 1) > 0.2) card.gb = gb;
    return card;
  }
  Part card{Kind::gpu, name};
  card.watts = gpu.default_power_limit_w ? gpu.default_power_limit_w : gpu.power_limit_w;
  if (gb > 0) card.gb = gb;
  card.spec_source = "The report";
  return card;
}

void keep_lowest(std::optional<double>& lowest, const std::optional<double>& value) {
  if (value && (!lowest || *value < *lowest)) lowest = value;
}

/// Without a copy that was timed, the link that was seen under load still tells.
std::optional<double> copy_rate(const Card& card) {
  if (card.gpu.integrated == true) return std::nullopt;
  if (const reports::Result* timed = reports::host_to_gpu_copy(card)) return timed->value;
  return reports::expected_copy_rate(card.gpu.pcie.gen, card.gpu.pcie.width);
}

bool has_large_gemm(const Card& card) {
  return reports::best_result(card, reports::metric_of(MetricKind::gemm)) != nullptr;
}

bool has_only_small_gemms(const Card& card) {
  const auto is_gemm = [](const reports::Result& result) { return reports::kind_of(result) == MetricKind::gemm; };
  return card.best(is_gemm) != nullptr && !has_large_gemm(card);
}

bool soaked_in_half_precision(const Card& card) {
  const reports::Metric& soak = reports::metric_of(MetricKind::soak);
  return reports::best_result(card, soak, {{"dtype", "bf16"}}) != nullptr ||
         reports::best_result(card, soak, {{"dtype", "fp16"}}) != nullptr;
}

void add_soak(const Card& card, MeasuredRates& rates) {
  if (card.soak == nullptr || card.soak->burst) return;
  const auto soak = reports::summary_of(*card.soak);
  if (!soak) return;
  if (!has_large_gemm(card) && soaked_in_half_precision(card)) keep_lowest(rates.gemm, soak->first_rate);
  // Under a lowered limit the draw says nothing of the card without it.
  if (soak->power_w > 0.0 && !(card.gpu.power_limit_w < card.gpu.default_power_limit_w))
    rates.watts = std::max(rates.watts, soak->power_w);
  // A short soak that stayed cool shows only that the card was still warming up.
  if (soak->seconds < kMinSoakSeconds && soak->slowdown() < reports::threshold("soak_slowdown_note")) return;
  ++rates.soaked_cards;
  rates.slowdown = std::max(rates.slowdown, soak->slowdown());
}

void add_gemms(const Card& card, MeasuredRates& rates) {
  keep_lowest(rates.gemm, reports::half_precision_throughput(card));
  for (const char* dtype : {"fp32", "tf32", "fp8", "int8"}) {
    const auto rate = reports::gemm_throughput(card, dtype);
    if (!rate) continue;
    double& lowest = rates.other_gemms.try_emplace(dtype, *rate).first->second;
    lowest = std::min(lowest, *rate);
  }
}

/// The report's whole cards of this model. One that gave wrong data is left out.
std::vector<Card> cards_like(const Part& model, const Report& report, const Catalog& catalog) {
  std::vector<Card> cards = reports::cards_of(report);
  std::erase_if(cards, [&](const Card& card) {
    const auto is_wrong = [](const reports::Result* result) { return result->verified == false; };
    return card_of(card.gpu, catalog).name != model.name || card.gpu.mig == true ||
           std::ranges::any_of(card.results, is_wrong);
  });
  return cards;
}

/// The slowest card sets the pace.
MeasuredRates rates_of(const Report& report, const Part& model, const Catalog& catalog) {
  MeasuredRates rates{model.spec, model.name};
  for (const Card& card : cards_like(model, report, catalog)) {
    const Gpu& gpu = card.gpu;
    add_gemms(card, rates);
    keep_lowest(rates.memory, reports::value_of(reports::memory_bandwidth(card)));
    if (gpu.power_limit_w > 0.0) keep_lowest(rates.power_limit_w, gpu.power_limit_w);
    if (gpu.sms > 0 && gpu.max_sm_clock_mhz > 0) rates.cycles = *gpu.sms * 1e6 * *gpu.max_sm_clock_mhz;
    keep_lowest(rates.pcie, copy_rate(card));
    add_soak(card, rates);
    add_steps(report, gpu, rates);
  }
  rates.disk = reports::data_set_read_rate(reports::host_device(report, "disk"));
  return rates;
}

std::vector<Part> host_parts(const reports::Machine& machine, const Catalog& catalog) {
  std::vector<Part> parts;
  if (machine.cpu.name) {
    Part& cpu = parts.emplace_back(
        catalog.find(Kind::cpu, *machine.cpu.name, "").part.value_or(Part{Kind::cpu, *machine.cpu.name}));
    cpu.count = std::clamp(machine.cpu.sockets.value_or(1), 1, 8);
    // A virtual machine's CPU has a vague name and fewer cores.
    if (cpu.cores && machine.cpu.cores < *cpu.cores * cpu.count / 2) cpu = {Kind::cpu, *machine.cpu.name, cpu.count};
    if (!cpu.cores && machine.cpu.cores >= cpu.count)
      cpu.cores = std::min(1024, machine.cpu.cores.value_or(1) / cpu.count);
  }
  if (machine.memory_bytes > 0) {
    // The kernel keeps some of what is fitted.
    Part& ram = parts.emplace_back(Part{Kind::ram, "The RAM in the machine"});
    ram.gb = std::ceil(static_cast<double>(machine.memory_bytes.value_or(0)) / reports::kGiB / 8) * 8;
  }
  return parts;
}

void describe_soak(const MeasuredRates& rates, std::vector<std::string>& assumptions) {
  if (rates.watts) assumptions.push_back(fmt::format("From the report's soak: a card draws {:.0f} W", *rates.watts));
  if (rates.soaked_cards == 0) return;
  assumptions.push_back(
      fmt::format("From the report's soak: heat takes {} of the speed with {}; with more, no less than that",
                  reports::format_percent(rates.slowdown, 1), reports::counted(rates.soaked_cards, "card")));
}

/// Of several sweeps, the one over most ranks counts.
void add_exchanges(const Report& report, MeasuredMachine& machine) {
  std::vector<reports::SweepFit> fits = reports::fit_sweeps(report);
  std::erase_if(fits, [](const reports::SweepFit& fit) { return fit.collective != "allreduce" || !fit.bus_rate; });
  std::ranges::stable_sort(fits, {}, &reports::SweepFit::ranks);
  for (const reports::SweepFit& fit : fits) {
    const double rate = fit.bus_rate.value_or(0);
    if (fit.nodes > 1) {
      machine.fabric = {
          .name = "measured",
          .title = fmt::format("the report's network ({})",
                               fit.on_gpus ? reports::upper(fit.backend) : "MPI on host buffers"),
          .bus_rate = rate,
          .latency_s = fit.latency_s ? *fit.latency_s / hops_among(fit.nodes) : fabrics().front().latency_s,
          .measured_nodes = fit.nodes};
    } else if (fit.on_gpus && machine.rates) {
      machine.rates->bus = {fit.ranks, rate, fit.latency_s};
    }
  }
  if (const auto bus = machine.rates ? machine.rates->bus : std::nullopt) {
    machine.assumptions.push_back(
        fmt::format("From the report: {} exchange at {} of bus bandwidth; more cards are taken to be no faster",
                    reports::counted(bus->cards, "card"), reports::format_quantity(bus->rate, "B/s")));
  }
  if (report.cluster && !machine.fabric)
    machine.assumptions.emplace_back("The report has no all-reduce between machines, so it says nothing of a network");
}

void add_caveats(const Report& report, const Catalog& catalog, MeasuredMachine& machine) {
  const auto warn = [&machine](const char* code, const std::string& message, const char* remedy) {
    machine.findings.push_back({code, Severity::warning, std::nullopt, message, remedy});
  };
  if (report.simulated)
    warn("simulated_report", "The report is simulated, so its rates measure nothing.",
         "Run gpubench on a real machine.");
  if (!machine.card)
    return warn("report_without_gpu", "The report has no GPU, so every rate comes from the catalog.",
                "Run gpubench on a machine with the card.");
  if (!machine.has_card_rates())
    warn("report_without_rates",
         "The report has no usable fp16 GEMM or memory rate for the card, so the catalog's are used.",
         "Run `gpubench all` with the card idle.");
  if (!machine.rates->gemm && std::ranges::any_of(cards_like(*machine.card, report, catalog), has_only_small_gemms))
    warn("report_gemm_too_small", "The report's GEMMs are too small to fill the card, so the catalog's rate is used.",
         "Run `gpubench gemm` without --shape, or with 4096 or more.");
  std::vector<std::string> troubles;
  for (const reports::Finding& finding : reports::diagnose(report)) {
    if (finding.severity != Severity::note && reports::device_kind(finding.device.value_or("")) == "gpu")
      troubles.push_back(finding.code + " on " + finding.device.value_or(""));
  }
  if (!report.complete) troubles.emplace_back("an incomplete run");
  if (!troubles.empty())
    warn("report_has_findings",
         "The rates may not be those of healthy cards. The report has: " + reports::join(troubles) + ".",
         "See `gpubench show`.");
}

}  // namespace

void apply_measured_watts(const std::optional<MeasuredRates>& rates, std::vector<Part>& parts) {
  if (!rates || !rates->watts) return;
  for (Part& part : parts) {
    if (part.kind == Kind::gpu && applies_to(rates, part)) part.watts = rates->watts;
  }
}

MeasuredMachine read_machine(const Report& report, const reports::GpuSpec* wanted, const Catalog& catalog) {
  MeasuredMachine machine;
  std::vector<std::string> names;
  for (const Gpu& gpu : report.machine.gpus) {
    if (gpu.name.value_or("").empty()) continue;
    const Part card = card_of(gpu, catalog);
    names.push_back(card.name);
    const auto known = std::ranges::find(machine.parts, card.name, &Part::name);
    known == machine.parts.end() ? machine.parts.push_back(card) : static_cast<void>(++known->count);
  }
  for (const Part& card : machine.parts) {
    if ((wanted != nullptr && card.spec != wanted) || card.count <= machine.cards) continue;
    machine.card = card;
    machine.cards = card.count;
  }
  if (wanted != nullptr && !names.empty() && !machine.card) {
    throw reports::InputError(
        fmt::format("--gpu: the report of --from has {}, and no {}. Leave out one of the two flags.",
                    reports::describe_gpus(names), wanted->name));
  }
  if (machine.card) {
    machine.card->count = 1;
    machine.rates = rates_of(report, *machine.card, catalog);
    machine.assumptions.push_back(fmt::format("From the report: the {}{}{}", machine.card->name,
                                              machine.has_card_rates() ? ", at the rates of its slowest card" : "",
                                              machine.parts.size() > 1 ? "; --gpu picks another of its models" : ""));
    if (machine.parts.size() > 1) {
      machine.findings.push_back({"report_mixed_cards", Severity::note, std::nullopt,
                                  fmt::format("The report has {}. Only the rates of the {} are used.",
                                              reports::describe_gpus(names), machine.card->name),
                                  "--gpu picks another of its models."});
    }
    describe_soak(*machine.rates, machine.assumptions);
    apply_measured_watts(machine.rates, machine.parts);
    machine.card->watts = machine.rates->watts ? machine.rates->watts : machine.card->watts;
  }
  std::ranges::move(host_parts(report.machine, catalog), std::back_inserter(machine.parts));
  for (Part& part : machine.parts) part.owned = true;
  const auto cores = report.machine.cpu.usable_cores ? report.machine.cpu.usable_cores : report.machine.cpu.cores;
  if (cores > 0) machine.cores = *cores;
  add_training(report, machine);
  add_exchanges(report, machine);
  add_caveats(report, catalog, machine);
  return machine;
}

}  // namespace planner
