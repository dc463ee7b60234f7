#include "planner/search/advise.h"

#include <fmt/core.h>

#include <cmath>

#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::Finding;
using reports::format_size;
using reports::name_of;
using reports::Severity;

// Compute capabilities, and a default, from each project's documentation.
constexpr double kOldestForVllm = 7.0;
constexpr double kOldestForFlashAttention = 8.0;
constexpr double kVllmShare = 0.9;

Finding does_not_fit(const Part& card, const Estimate& estimate) {
  std::vector<std::string> flags;
  flags.reserve(estimate.ways_to_fit.size());
  for (const Change& way : estimate.ways_to_fit) flags.push_back(way.flags);
  return {"vram_insufficient", Severity::error, std::nullopt, shortfall_of(estimate.fit, card.name),
          flags.empty() ? "No eight cards of the catalog hold it. Choose a smaller model, batch or context."
                        : "Each of these makes it fit: " + reports::join(flags, "; ") + "."};
}

void judge_settings(const Work& work, const Part& card, const Estimate& estimate, std::vector<Finding>& findings) {
  const Network& net = work.network;
  const auto add = [&findings](const char* code, Severity severity, std::string message, std::string remedy) {
    findings.push_back({code, severity, std::nullopt, std::move(message), std::move(remedy)});
  };
  if (net.longest_context && work.context > *net.longest_context) {
    add("context_too_long", Severity::warning,
        fmt::format("{} is made for {} tokens at most.", net.name, reports::format_number(*net.longest_context)),
        "Give a shorter --context, or a model that is made for this one.");
  }
  const std::string precision = name_of(work.precision);
  const bool llama = work.stack == Stack::llama_cpp;
  const bool has_own_unit = work.precision <= Precision::fp4 && work.precision != Precision::int4;
  if (card.spec != nullptr && has_own_unit && !llama && !card.spec->tflops.contains(precision)) {
    add("precision_unsupported", Severity::note,
        fmt::format("The {} has no {} arithmetic, so it is taken to compute in {}.", card.name, precision,
                    work.width() == 4 ? "fp32" : "fp16"),
        "Check that your software falls back in this way.");
  }
  if (llama && work.precision >= Precision::fp8 && work.precision <= Precision::fp4) {
    add("precision_unsupported", Severity::note,
        fmt::format("llama.cpp has formats of its own, so {} is taken for one of the same size.", precision),
        "Give q8_0 or q4_k_m, or --stack vllm.");
  }
  if (!net.quantised_by.empty() && work.weight_bits().body >= 16) {
    add("model_quantised", Severity::note,
        fmt::format("The config.json is of a model quantised with {}, and the figures are for {}.", net.quantised_by,
                    precision),
        "Give --precision fp8, int8, int4 or fp4 to match its files.");
  }
  const double capability = card.spec != nullptr ? card.spec->compute_capability : INFINITY;
  if (work.stack == Stack::vllm && capability < kOldestForVllm) {
    add("stack_unsupported", Severity::warning,
        fmt::format("vLLM does not run on the {}, which is too old.", card.name), "Give --stack llama.cpp.");
  } else if (work.flash_attention && !llama && capability < kOldestForFlashAttention) {
    add("stack_unsupported", Severity::note, fmt::format("FlashAttention 2 does not run on the {}.", card.name),
        "PyTorch's memory-efficient attention saves as much memory, and is slower.");
  }
  if (const Fit& fit = estimate.fit;
      work.stack == Stack::vllm && fit.fits == true && fit.footprint.total() > kVllmShare * fit.available) {
    add("vllm_share", Severity::note, "It needs more than the 90% of a card that vLLM takes by default.",
        "Raise vLLM's gpu_memory_utilization.");
  }
  if (work.parallel && work.parallel != estimate.fit.parallel) {
    add("parallel_unsupported", Severity::warning, conflict_in(work, *work.parallel, estimate.setup.cards),
        fmt::format("The figures are for --parallel {}.", name_of(estimate.fit.parallel)));
  }
}

}  // namespace

std::vector<Finding> advise(const Work& work, const Part& card, const Catalog& catalog, Estimate& estimate) {
  estimate.largest = largest_that_fits(work, estimate.setup);
  const Situation now{work, estimate, card, catalog};
  std::vector<Finding> findings;
  if (estimate.fit.fits == false) {
    estimate.ways_to_fit = ways_to_fit(now);
    findings.push_back(does_not_fit(card, estimate));
  } else if (estimate.prediction) {
    estimate.speedups = speedups(now);
  }
  const double most = memory_range(estimate.fit.footprint).high;
  if (estimate.fit.fits == true && most > estimate.fit.available) {
    findings.push_back({"vram_tight", Severity::note, std::nullopt,
                        fmt::format("It fits by less than the estimate's error: it may take up to {} on each card.",
                                    format_size(most)),
                        "Try it on a rented card before you buy, and keep a desktop off the card."});
  }
  judge_settings(work, card, estimate, findings);
  return findings;
}

}  // namespace planner
