#include "reports/views/training_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/diagnosis/diagnosis.h"
#include "reports/model/figures.h"
#include "reports/support/text.h"
#include "reports/support/units.h"
#include "reports/views/headline_view.h"

namespace reports {
namespace {

std::string images_per_second(const Result& result) {
  const double rate = speed_of(result);
  const int decimals = rate < 100 ? 1 : 0;
  return format_number(rate, decimals);
}

std::string format_detail(const Result& result, const char* key, const char* unit) {
  const auto value = number_of(result.details, key);
  if (!value) return "unknown";
  return format_quantity(*value, unit);
}

/// The speedup of mixed precision over fp32, and of the GPU over the CPU.
std::string describe_speedups(const Card& card, const Device& cpu, const std::string& model) {
  const auto fp32 = value_of(training_throughput(card, model, "fp32"));
  if (!fp32) return "";
  const auto mixed =
      std::max(value_of(training_throughput(card, model, "fp16")), value_of(training_throughput(card, model, "bf16")));
  std::vector<std::string> phrases;
  if (mixed) phrases.push_back("mixed precision runs at " + format_ratio(*mixed / *fp32) + " fp32");
  if (const auto on_cpu = value_of(training_throughput(cpu, model, "fp32"))) {
    std::string phrase = "in fp32 it trains at " + format_ratio(*fp32 / *on_cpu) + " the CPU";
    const auto gemm = value_of(peak_gemm(card, "fp32"));
    const auto cpu_gemm = value_of(peak_gemm(cpu, "fp32"));
    if (gemm && cpu_gemm) phrase += ", where GEMM shows " + format_ratio(*gemm / *cpu_gemm);
    phrases.push_back(phrase);
  }
  return join(phrases, "; ");
}

Facts speedup_facts(const Report& report) {
  // Each row scans all results of a GPU, so the limit keeps a huge report from taking quadratic time.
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
      if (const std::string text = describe_speedups(card, cpu, model); !text.empty())
        facts.rows.emplace_back(name, text);
    }
  }
  return facts;
}

std::vector<std::string> step_row(const Result& result) {
  std::string memory = "unknown";
  if (const auto bytes = number_of(result.details, "peak_memory_bytes")) memory = format_size(*bytes);
  std::string efficiency = "unknown";
  if (const auto per_joule = number_of(result.details, "items_per_joule")) efficiency = format_short(*per_joule);
  return {result.device,
          text_of(result.params, "model"),
          text_of(result.params, "precision"),
          text_of(result.params, "batch"),
          images_per_second(result),
          format_detail(result, "forward_s", "s"),
          format_detail(result, "backward_s", "s"),
          format_detail(result, "update_s", "s"),
          memory,
          efficiency};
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
  for (const Result* result : usable_results(report, MetricKind::training)) table.rows.push_back(step_row(*result));
  if (table.rows.empty()) return;
  document.add(Heading{"Training"});
  document.add(std::move(table));
  if (Facts facts = speedup_facts(report); !facts.rows.empty()) document.add(std::move(facts));
}

bool decodes_on_the_fly(const Result& result) { return text_of(result.params, "preprocessing") == "on_the_fly"; }

std::vector<std::string> pipeline_row(const Result& result) {
  const char* prepared = decodes_on_the_fly(result) ? "on the fly" : "beforehand";
  return {text_of(result.params, "method"),
          prepared,
          text_of(result.params, "host_memory"),
          text_of(result.params, "workers"),
          images_per_second(result),
          format_percent(number_of(result.details, "wait_share").value_or(0)),
          text_of(result.details, "waits_for")};
}

std::string describe_host_requirements(const Result& pipeline) {
  std::string model = text_of(pipeline.params, "model");
  if (model.empty()) model = "a stand-in for a step: --step-ms";
  std::string text =
      fmt::format("At {} for {} images ({}), one GPU needs {} cores and {} from the disk to decode on the fly.",
                  format_detail(pipeline, "step_s", "s"), text_of(pipeline.params, "batch"), model,
                  format_short(number_of(pipeline.details, "cores_needed").value_or(0), 1),
                  format_detail(pipeline, "disk_rate_needed", "B/s"));
  if (may_be_cached(pipeline)) {
    text += " Whether the files came from a drive or a cache is unproven.";
  } else if (number_of(pipeline.details, "device_read_share").value_or(1) < 0.5) {
    text += " Most files came from a cache here, so the disk was not tested.";
  }
  return text;
}

void add_pipeline(const Report& report, Document& document) {
  Table table{
      {{"Loading"}, {"Prepared"}, {"Memory"}, {"Workers", true}, {"Images/s", true}, {"GPU waits", true}, {"For"}}};
  const Result* fastest_on_the_fly = nullptr;
  for (const Result* result : usable_results(report, MetricKind::pipeline)) {
    table.rows.push_back(pipeline_row(*result));
    if (decodes_on_the_fly(*result) && result->value > value_of(fastest_on_the_fly)) fastest_on_the_fly = result;
  }
  if (table.rows.empty()) return;
  document.add(Heading{"Input pipeline"});
  document.add(std::move(table));
  if (fastest_on_the_fly != nullptr) document.add(Paragraph{describe_host_requirements(*fastest_on_the_fly), true});
}

}  // namespace

void add_training(const Report& report, Document& document) {
  add_steps(report, document);
  add_pipeline(report, document);
}

}  // namespace reports
