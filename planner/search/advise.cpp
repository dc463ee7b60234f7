#include "planner/search/advise.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/catalog/constants.h"
#include "planner/catalog/unified_memory.h"
#include "planner/search/engine_advice.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::Finding;
using reports::format_size;
using reports::name_of;
using reports::Severity;

/// The card that limits the machine, and that a change adds more of or replaces.
Part smallest_card(const std::vector<Part>& cards) {
  if (cards.empty()) return {Kind::gpu, "CPU"};
  return std::ranges::min(cards, {}, &Part::gb);
}

std::string remedy_for_shortfall(const Workload& workload, const Part& card, const Estimate& estimate) {
  std::vector<std::string> flags;
  flags.reserve(estimate.ways_to_fit.size());
  for (const Suggestion& way : estimate.ways_to_fit) flags.push_back(way.flags.empty() ? way.what : way.flags);
  std::string remedy = "Each of these makes it fit: " + reports::join(flags, "; ") + ".";
  if (flags.empty()) remedy = "No single change makes it feasible. Choose a smaller model, batch or context.";
  const double whole_memory = card.gb.value_or(0) * reports::kGiB;
  const bool fits_whole_memory = estimate.fit.footprint.total() + estimate.fit.footprint.host < whole_memory;
  if (estimate.machine_model.unified_memory && fits_whole_memory && workload.is_serving())
    remedy += " " + how_to_raise_gpu_share(*card.spec);
  return remedy;
}

Finding does_not_fit(const Workload& workload, const Part& card, const Estimate& estimate) {
  const MemoryFit& fit = estimate.fit;
  Finding finding{.code = "vram_insufficient",
                  .severity = Severity::error,
                  .message = describe_vram_shortfall(fit, card),
                  .remedy = remedy_for_shortfall(workload, card, estimate)};
  if (fit.lacks_ram && fit.footprint.total() <= fit.available) {
    finding.code = "ram_too_small";
    finding.message =
        fmt::format("The workload needs {} of host RAM, the system's included, and the machine has {}.",
                    format_size(fit.footprint.host), format_size(estimate.machine_model.ram.bytes.value_or(0)));
  }
  return finding;
}

/// llama.cpp spreads a model over all cards unasked, though the slower ones then hold it back.
void check_one_card_is_faster(const Workload& workload, const std::vector<Part>& cards, const Estimate& estimate,
                              std::vector<Finding>& findings) {
  if (estimate.machine_model.mixed_cards.empty() || !estimate.fit.placement || !estimate.prediction) return;
  std::optional<Suggestion> best;
  for (const Part& card : cards) {
    MachineModel alone = with_cards(estimate.machine_model, card, 1);
    alone.slowdown = 0;
    const auto change = try_change({card.name, "", workload}, alone);
    if (change && (!best || change->throughput > best->throughput)) best = change;
  }
  if (!best || best->throughput <= estimate.throughput()) return;
  findings.push_back(
      {.code = "fits_on_one_card",
       .severity = Severity::note,
       .message = fmt::format("The model also fits on one {} alone, where it is faster: about {:.0f} tokens/s.",
                              best->what, best->throughput.value_or(0)),
       .remedy = "Give llama.cpp --split-mode none, and that card's index as --main-gpu."});
}

void note_queue(const Workload& workload, const Estimate& estimate, std::vector<Finding>& findings) {
  if (!estimate.fit.running_users || !estimate.latency) return;
  const double users = users_per_replica(workload, estimate.fit.parallel, estimate.machine_model.cards);
  std::string message = "vLLM still runs it while the requests are not all at their full length.";
  if (estimate.latency->queue_s > 0) {
    message = fmt::format(
        "vLLM still runs it: the KV cache holds about {:.0f} of the {} users at once, and a request waits {} in the "
        "queue.",
        workload.users * *estimate.fit.running_users / users, workload.users,
        reports::format_duration(estimate.latency->queue_s));
  }
  findings.push_back({.code = "users_queue",
                      .severity = Severity::note,
                      .message = message,
                      .remedy = "That may do for batch work. The time to first token includes the wait."});
}

std::vector<Suggestion> feasible_ones(std::vector<Suggestion> changes, const AdviceScope& scope) {
  std::vector<Suggestion> feasible;
  for (Suggestion& change : changes) {
    if (change.flags.empty() || scope.complete(change)) feasible.push_back(std::move(change));
  }
  return feasible;
}

void check_vram_margin(const MemoryFit& fit, std::vector<Finding>& findings) {
  const double max_bytes = memory_range(fit.footprint).high;
  if (is_tight(fit)) {
    findings.push_back(
        {.code = "vram_tight",
         .severity = Severity::note,
         .message = fmt::format(
             "It fits, but the margin is smaller than the estimate's error. It may need up to {} of VRAM on each card.",
             format_size(max_bytes)),
         .remedy = "Try it on a rented card before you buy, and do not run a desktop on the card."});
  }
}

void check_vllm_memory(const Workload& workload, const MemoryFit& fit, std::vector<Finding>& findings) {
  const bool above_default = fit.footprint.total() > constants().vllm_memory_share * fit.available;
  if (workload.stack == SoftwareStack::vllm && fit.fits == true && above_default) {
    findings.push_back({.code = "vllm_share",
                        .severity = Severity::note,
                        .message = "It needs more than the 90% of VRAM that vLLM uses by default.",
                        .remedy = "Raise vLLM's gpu_memory_utilization."});
  }
}

void check_parallelism(const Workload& workload, const Estimate& estimate, std::vector<Finding>& findings) {
  if (!workload.parallel || workload.parallel == estimate.fit.parallel) return;
  findings.push_back({.code = "parallel_unsupported",
                      .severity = Severity::warning,
                      .message = find_conflict(workload, *workload.parallel, estimate.machine_model.cards),
                      .remedy = fmt::format("The figures are for --parallel {}.", name_of(estimate.fit.parallel))});
}

}  // namespace

void check_context_length(const Workload& workload, std::vector<Finding>& findings) {
  const ModelArchitecture& net = workload.architecture;
  if (!net.max_context_length || workload.context <= *net.max_context_length) return;
  findings.push_back({.code = "context_too_long",
                      .severity = Severity::warning,
                      .message = fmt::format("{} supports a context of at most {} tokens.", net.name,
                                             reports::format_number(*net.max_context_length)),
                      .remedy = "Give a shorter --context, or a model that supports this length."});
}

std::vector<Finding> advise(const Workload& workload, const std::vector<Part>& cards, const Catalog& catalog,
                            const AdviceScope& scope, Estimate& estimate) {
  const Part card = smallest_card(cards);
  estimate.largest = largest_that_fits(workload, estimate.machine_model);
  const Baseline baseline{workload, estimate, card, catalog};
  std::vector<Finding> findings;
  if (estimate.fit.fits == false) {
    estimate.ways_to_fit = feasible_ones(ways_to_fit(baseline), scope);
    findings.push_back(does_not_fit(workload, card, estimate));
    note_queue(workload, estimate, findings);
  } else if (estimate.prediction && scope.with_speedups) {
    estimate.speedups = feasible_ones(speedups(baseline), scope);
  }
  check_vram_margin(estimate.fit, findings);
  check_context_length(workload, findings);
  std::ranges::move(software_findings(workload, cards), std::back_inserter(findings));
  check_one_card_is_faster(workload, cards, estimate, findings);
  check_vllm_memory(workload, estimate.fit, findings);
  check_parallelism(workload, estimate, findings);
  return findings;
}

}  // namespace planner
