#include "reports/views/training_view.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/model/figures.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace reports {
namespace {

std::string rate_of(const Result& result) { return format_number(speed_of(result), speed_of(result) < 100 ? 1 : 0); }

std::string detail(const Result& result, const char* key, const char* unit) {
  const auto value = number_of(result.details, key);
  return value ? format_quantity(*value, unit) : "unknown";
}

std::string times(double ratio) { return format_short(ratio, ratio < 10 ? 1 : 0) + "x"; }

/// What mixed precision gains, and the card beside the CPU.
std::string ratios_of(const Card& card, const Device& cpu, const std::string& model) {
  const auto plain = value_of(training_throughput(card, model, "fp32"));
  const auto mixed =
      std::max(value_of(training_throughput(card, model, "fp16")), value_of(training_throughput(card, model, "bf16")));
  const auto on_cpu = value_of(training_throughput(cpu, model, "fp32"));
  const auto gemm = value_of(peak_gemm(card, "fp32"));
  const auto cpu_gemm = value_of(peak_gemm(cpu, "fp32"));
  std::vector<std::string> words;
  if (plain && mixed) words.push_back("mixed precision runs at " + times(*mixed / *plain) + " fp32");
  if (plain && on_cpu) {
    words.push_back("in fp32 it trains at " + times(*plain / *on_cpu) + " the CPU" +
                    (gemm && cpu_gemm ? ", where GEMM shows " + times(*gemm / *cpu_gemm) : ""));
  }
  return join(words, "; ");
}

Facts ratio_facts(const Report& report) {
  // Each row reads all of a card's results, and no machine has more cards than this.
  constexpr size_t kMaxRows = 64;
  const Device cpu = host_device(report, "cpu");
  Facts facts;
  std::set<std::string> seen;
  for (const Card& card : cards_of(report)) {
    for (const Result* result : card.results) {
      if (kind_of(*result) != MetricKind::training || !is_usable(*result)) continue;
      const std::string model = text_of(result->params, "model");
      const std::string name = card.id + " " + model;
      if (seen.size() >= kMaxRows || !seen.insert(name).second) continue;
      if (const std::string text = ratios_of(card, cpu, model); !text.empty()) facts.rows.emplace_back(name, text);
    }
  }
  return facts;
}

void add_steps(const Report& report, Document& document) {
  Table table{{{"On"},
               {"Model"},
               {"In"},
               {"Batch", true},
               {"Images/s", true},
               {"Forward", true},
               {"Backward", true},
               {"Update", true},
               {"Memory", true},
               {"Images/J", true}}};
  for (const Result& result : report.results) {
    if (kind_of(result) != MetricKind::training || !is_usable(result)) continue;
    const std::string model = text_of(result.params, "model");
    const auto memory = number_of(result.details, "peak_memory_bytes");
    const auto per_joule = number_of(result.details, "items_per_joule");
    table.rows.push_back({result.device, model, text_of(result.params, "precision"), text_of(result.params, "batch"),
                          rate_of(result), detail(result, "forward_s", "s"), detail(result, "backward_s", "s"),
                          detail(result, "update_s", "s"), memory ? format_size(*memory) : "unknown",
                          per_joule ? format_short(*per_joule) : "unknown"});
  }
  if (table.rows.empty()) return;
  document.add(Heading{"Training"});
  document.add(std::move(table));
  if (Facts ratios = ratio_facts(report); !ratios.rows.empty()) document.add(std::move(ratios));
}

void add_pipeline(const Report& report, Document& document) {
  Table table{
      {{"Loading"}, {"Prepared"}, {"Memory"}, {"Workers", true}, {"Images/s", true}, {"GPU waits", true}, {"For"}}};
  const Result* usual = nullptr;
  for (const Result& result : report.results) {
    if (kind_of(result) != MetricKind::pipeline || !is_usable(result)) continue;
    const bool live = text_of(result.params, "preprocessing") == "on_the_fly";
    table.rows.push_back({text_of(result.params, "method"), live ? "on the fly" : "beforehand",
                          text_of(result.params, "host_memory"), text_of(result.params, "workers"), rate_of(result),
                          format_percent(number_of(result.details, "wait_share").value_or(0)),
                          text_of(result.details, "waits_for")});
    if (live && (usual == nullptr || result.value > usual->value)) usual = &result;
  }
  if (table.rows.empty()) return;
  document.add(Heading{"Feeding a GPU"});
  document.add(std::move(table));
  if (usual == nullptr) return;
  const std::string model = text_of(usual->params, "model");
  const char* doubt = "";
  if (number_of(usual->details, "device_read_share").value_or(1) < 0.5)
    doubt = " Most files came from a cache here, so the disk was not tested.";
  if (is_unproven(*usual)) doubt = " Whether the files came from a drive or a cache is unproven.";
  document.add(Paragraph{
      fmt::format("At {} for {} images ({}), one GPU needs {} cores and {} from the disk to decode on the fly.{}",
                  detail(*usual, "step_s", "s"), text_of(usual->params, "batch"),
                  model.empty() ? "a stand-in for a step: --step-ms" : model,
                  format_short(number_of(usual->details, "cores_needed").value_or(0), 1),
                  detail(*usual, "disk_rate_needed", "B/s"), doubt),
      true});
}

}  // namespace

void add_training(const Report& report, Document& document) {
  add_steps(report, document);
  add_pipeline(report, document);
}

}  // namespace reports
