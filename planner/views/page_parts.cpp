#include "planner/views/page_parts.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/views/labels.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

KeyFigure throughput_figure(const Workload& workload, const Estimate& estimate) {
  const double throughput = estimate.prediction->throughput();
  const bool is_generation = workload.task == Task::generate && estimate.latency && estimate.latency->user_speed();
  // People judge a server by the speed at which their own text appears.
  const double shown = is_generation ? *estimate.latency->user_speed() : throughput;
  const auto number = [&](double rate) { return rate_number(in_rate_unit(workload, rate * shown / throughput)); };
  const bool is_checked = estimate.validated || estimate.step_measured;
  return {.name = is_generation && workload.users > 1 ? "Speed for each user" : "Speed",
          .value = number(throughput),
          .unit = rate_unit(workload),
          .note = fmt::format("{} {} to {}", is_checked ? "likely" : "unchecked, perhaps", number(estimate.range.low),
                              number(estimate.range.high))};
}

Bar memory_bar(std::string label, std::vector<BarPart> parts, std::optional<double> capacity) {
  std::erase_if(parts, [](const BarPart& part) { return part.value <= 0; });
  Bar bar{.label = std::move(label)};
  for (BarPart& part : parts) {
    part.text = format_size(part.value);
    bar.value += part.value;
  }
  bar.parts = std::move(parts);
  bar.full = std::max(bar.value, capacity.value_or(0));
  if (!capacity) {
    bar.text = format_size(bar.value) + " needed, of an unknown size";
    bar.tone = Tone::doubtful;
    return bar;
  }
  bar.text = fmt::format("{} of {}", format_size(bar.value), format_size(*capacity));
  if (bar.value > *capacity) {
    bar.tone = Tone::bad;
    bar.mark = capacity;
    bar.text += fmt::format(": {} too much", format_size(bar.value - *capacity));
  }
  return bar;
}

std::vector<BarPart> vram_parts(const MemoryFootprint& bytes) {
  return {{"Weights", bytes.weights},         {"KV cache", bytes.kv_cache},
          {"Gradients", bytes.gradients},     {"Optimizer state", bytes.optimizer},
          {"Activations", bytes.activations}, {"Runtime overhead", bytes.runtime}};
}

const char* vram_label(const MachineModel& machine) {
  if (machine.unified_memory) return "The GPU's share of the memory";
  if (!machine.mixed_cards.empty()) return "VRAM of the fullest GPU";
  return machine.cards > 1 ? "VRAM per GPU" : "VRAM";
}

}  // namespace

std::vector<KeyFigure> speed_figures(const Workload& workload, const Estimate& estimate) {
  if (!estimate.prediction || estimate.fit.fits == false || workload.nodes > 1) return {};
  std::vector<KeyFigure> figures{throughput_figure(workload, estimate)};
  if (const auto& latency = estimate.latency) {
    figures.push_back({.name = "First token",
                       .value = format_duration(latency->first_token_s),
                       .note = fmt::format("after a prompt of {} tokens", format_number(latency->prompt_tokens))});
  }
  return figures;
}

Bars memory_bars(const Workload& workload, const Estimate& estimate) {
  const MachineModel& machine = estimate.machine_model;
  const MemoryFit& fit = estimate.fit;
  const MemoryFootprint& bytes = fit.footprint;
  Bars bars;
  if (machine.cards > 0) {
    const auto capacity = fit.fits.has_value() ? std::optional(fit.available) : std::nullopt;
    bars.bars.push_back(memory_bar(vram_label(machine), vram_parts(bytes), capacity));
  }
  // llama.cpp keeps the embeddings in RAM even when all layers are on the cards, which is no offloading.
  const bool is_in_ram = machine.cards == 0 || (fit.placement ? fit.is_offloaded() : workload.offload);
  if (is_in_ram && bytes.host_model > 0 && !machine.unified_memory) {
    bars.bars.push_back(memory_bar("Host RAM",
                                   {{"Model in RAM", bytes.host_model}, {"System", bytes.host - bytes.host_model}},
                                   machine.ram.bytes));
  }
  return bars;
}

void add_unless_empty(Facts facts, Document& document) {
  if (!facts.rows.empty()) document.add(std::move(facts));
}

void add_unless_empty(std::vector<Finding> findings, Document& document) {
  if (!findings.empty()) document.add(FindingList{std::move(findings)});
}

}  // namespace planner
