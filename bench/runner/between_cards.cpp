#include "bench/runner/between_cards.h"

#include <algorithm>
#include <cstdlib>

#include "bench/worker/collective_sweep.h"

namespace bench {
namespace {

using reports::Result;
using reports::Status;

bool is_fault_of_pair(const Result& result) { return reports::has_failed(result) && result.params.contains("peer"); }

/// One worker takes pair after pair, since starting CUDA takes longer than a pair does. After a fault the next goes on.
void run_pairs(Job job, Supervisor& supervisor, std::vector<Outcome>& outcomes) {
  for (int first = 0; first < std::ssize(job.targets); ++first) {
    for (int second = first + 1; second < std::ssize(job.targets); ++second) job.pairs.push_back({first, second});
  }
  while (!job.pairs.empty() && !supervisor.stop_reason()) {
    const std::vector<Result>& results = outcomes.emplace_back(supervisor.run({{job, true}}).front()).results;
    const auto is_settled = [&](const TargetPair& pair) {
      const std::string& first = job.targets.at(static_cast<size_t>(pair.first)).id;
      const std::string& second = job.targets.at(static_cast<size_t>(pair.second)).id;
      return std::ranges::any_of(results, [&](const Result& result) {
        // A result without a peer is that of a card that did not start.
        const std::string peer = reports::text_of(result.params, "peer");
        return peer.empty() ? result.device == first || result.device == second
                            : result.device == first && peer == second;
      });
    };
    if (std::erase_if(job.pairs, is_settled) == 0) return;
  }
  if (const auto stop = supervisor.stop_reason(); stop && !job.pairs.empty())
    outcomes.push_back({.findings = {*stop}, .incomplete = true});
}

/// A hang or a crash before NCCL has started says nothing of the cards.
void excuse_failed_start(Outcome& outcome) {
  for (Result& result : outcome.results) {
    if (result.device != kStartingNccl) continue;
    result.device = "gpu";
    if (!reports::has_failed(result)) continue;
    result.status = Status::skipped;
    outcome.findings.push_back(failed_nccl_finding(result.reason));
    result.reason = "NCCL did not start: " + result.reason;
  }
}

Outcome run_collectives(const Job& job, bool without_p2p, Supervisor& supervisor) {
  Assignment assignment{job, true};
  if (without_p2p) assignment.variables = {"NCCL_P2P_DISABLE=1"};
  Outcome outcome = supervisor.run({assignment}).front();
  excuse_failed_start(outcome);
  return outcome;
}

/// A hang is laid to peer access only if the same exchanges run without it.
void try_without_p2p(const Job& job, Supervisor& supervisor, Outcome& first) {
  const auto timed_out = [](const Result& result) { return result.status == Status::timeout; };
  const char* off = std::getenv("NCCL_P2P_DISABLE");
  if (std::ranges::none_of(first.results, timed_out) || (off != nullptr && off == std::string_view("1"))) return;
  if (!std::ranges::all_of(run_collectives(job, true, supervisor).results, reports::is_usable)) return;
  for (Result& result : first.results) {
    if (timed_out(result)) result.details["runs_without_p2p"] = true;
  }
}

void excuse_lack_of_time(Outcome& outcome) {
  const auto late = std::ranges::find(outcome.findings, "out_of_time", &reports::Finding::code);
  if (late == outcome.findings.end()) return;
  *late = {"exchange_untested", reports::Severity::note, std::nullopt,
           "The 30 s of --quick ran out before all exchanges between the cards were measured.",
           "Run `gpubench p2p` and `gpubench allreduce`."};
  outcome.incomplete = false;
}

}  // namespace

std::vector<Outcome> run_between_cards(const Stage& stage, const Settings& settings, const reports::Report& so_far,
                                       Supervisor& supervisor) {
  std::vector<Outcome> outcomes(1);
  const auto skip = [&](const std::string& device, const std::string& reason) {
    outcomes.front().results.push_back(
        {.benchmark = stage.benchmark.name, .device = device, .status = Status::skipped, .reason = reason});
  };
  Job job{stage.benchmark.name, {}, settings};
  for (const Target& target : stage.targets) {
    const auto is_own_fault = [&](const Result& result) {
      return result.device == target.id && reports::has_failed(result) && !is_fault_of_pair(result) &&
             reports::text_of(result.params, "method") != "cufile";
    };
    std::ranges::any_of(so_far.results, is_own_fault) ? skip(target.id, "it did not pass on its own")
                                                      : job.targets.push_back(target);
  }
  if (job.targets.size() < 2) return outcomes;
  if (const auto stop = supervisor.stop_reason()) {
    skip("gpu", "the run ended first: " + stop->code);
    outcomes.push_back({.findings = {*stop}, .incomplete = true});
  } else if (stage.benchmark.gpus == GpuSchedule::pairs) {
    run_pairs(job, supervisor, outcomes);
  } else {
    // After a fault of the direct path, what matters is how the workaround does.
    const bool without_p2p = std::ranges::any_of(so_far.results, is_fault_of_pair);
    outcomes.push_back(run_collectives(job, without_p2p, supervisor));
    if (!without_p2p) try_without_p2p(job, supervisor, outcomes.back());
  }
  if (stage.optional) std::ranges::for_each(outcomes, excuse_lack_of_time);
  return outcomes;
}

}  // namespace bench
