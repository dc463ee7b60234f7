#include "planner/workload/measured_runs.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "planner/catalog/constants.h"
#include "reports/model/llm.h"

namespace planner {
namespace {

using Runs = std::vector<const MeasuredRun*>;

/// How much a run has in common with the workload. Only the most alike runs are used.
enum class Likeness {
  /// One has quantised weights and the other not. Their kernels differ, and either may be the slow one.
  other_width,
  /// One is dense and the other a mixture of experts.
  other_structure,
  same_kind,
  same_model
};

Likeness likeness_of(const MeasuredRun& run, const Workload& workload) {
  const ModelArchitecture& model = workload.architecture;
  if (is_quantised(run.precision) != is_quantised(workload.precision)) return Likeness::other_width;
  if (run.has_experts != model.is_mixture_of_experts()) return Likeness::other_structure;
  const bool is_same = run.precision == workload.precision &&
                       reports::is_same_network({run.model, run.parameters}, {model.name, model.parameters});
  return is_same ? Likeness::same_model : Likeness::same_kind;
}

/// The part of a run's logarithmic error that is the machine's, and not its model's own. A model's own part is bounded,
/// so a machine that is far off carries over to every model.
double machine_error(double error, Likeness likeness, Task task) {
  const Constants& known = constants();
  if (likeness == Likeness::same_model) return error;
  double shared = 0;
  if (likeness == Likeness::same_kind)
    shared = task == Task::generate ? known.shared_generation_error : known.shared_prefill_error;
  const double bound = std::log(likeness == Likeness::other_width ? known.own_width_error : known.own_model_error);
  return error - (1 - shared) * std::clamp(error, -bound, bound);
}

/// Depths count alike until the cache is a noticeable part of the work.
double log_depth(double depth) {
  constexpr double kShallowTokens = 2048;
  return std::log(depth + kShallowTokens);
}

/// The error of one model's runs at a depth, between the nearest on either side.
double error_at(Runs runs, double depth) {
  std::ranges::stable_sort(runs, {}, &MeasuredRun::mean_depth);
  const auto deeper = std::ranges::lower_bound(runs, depth, {}, &MeasuredRun::mean_depth);
  if (deeper == runs.begin()) return std::log(runs.front()->time_ratio);
  if (deeper == runs.end()) return std::log(runs.back()->time_ratio);
  const MeasuredRun& low = **std::prev(deeper);
  const MeasuredRun& high = **deeper;
  const double along = (depth - low.mean_depth) / (high.mean_depth - low.mean_depth);
  return std::lerp(std::log(low.time_ratio), std::log(high.time_ratio), along);
}

template <class Rank>
void keep_best(Runs& runs, Rank rank) {
  const auto best = rank(std::ranges::max(runs, {}, rank));
  std::erase_if(runs, [&](const MeasuredRun* run) { return rank(run) < best; });
}

/// The factor of one pool, from the runs that show its speed.
double factor_of(Runs runs, const Workload& workload, Task task, TimeFactors& factors) {
  if (runs.empty()) return 1;
  keep_best(runs, [&](const MeasuredRun* run) { return likeness_of(*run, workload); });
  keep_best(runs, [&](const MeasuredRun* run) { return -std::abs(std::log(1.0 * run->users / workload.users)); });
  const Likeness likeness = likeness_of(*runs.front(), workload);
  const double prompt_end = workload.prompt > 0 ? workload.depth + workload.prompt : workload.context;
  const double depth = task == Task::generate ? workload.mean_depth() : (workload.depth + prompt_end) / 2;
  std::map<std::pair<std::string, Precision>, Runs> by_model;
  for (const MeasuredRun* run : runs) {
    by_model[{run->model, run->precision}].push_back(run);
    const bool is_near = std::abs(log_depth(run->mean_depth) - log_depth(depth)) < std::log(2);
    factors.is_same_case |= likeness == Likeness::same_model && is_near && run->users == workload.users;
  }
  double error = 0;
  for (const auto& [model, of_model] : by_model)
    error += error_at(of_model, depth) / static_cast<double>(by_model.size());
  factors.is_calibrated = true;
  return std::exp(machine_error(error, likeness, task));
}

}  // namespace

TimeFactors time_factors(const std::vector<MeasuredRun>& runs, const Workload& workload, Task task, bool offloaded) {
  TimeFactors factors;
  Runs of_cards;
  Runs of_host;
  for (const MeasuredRun& run : runs) {
    if (run.task != task) continue;
    if (!run.chips.empty() && run.streamed == (offloaded && task == Task::prefill)) of_cards.push_back(&run);
    if (run.chips.empty() && offloaded) of_host.push_back(&run);
  }
  factors.cards = factor_of(of_cards, workload, task, factors);
  // With layers in host RAM, generation takes most of its time there.
  if (offloaded && task == Task::generate) factors.is_same_case = false;
  factors.host = factor_of(of_host, workload, task, factors);
  return factors;
}

std::vector<const reports::GpuSpec*> distinct_chips(std::vector<const reports::GpuSpec*> chips) {
  std::ranges::sort(chips);
  chips.erase(std::ranges::unique(chips).begin(), chips.end());
  return chips;
}

std::vector<MeasuredRun> runs_on(std::vector<MeasuredRun> runs, const std::vector<const reports::GpuSpec*>& chips,
                                 bool with_host) {
  std::erase_if(runs, [&](const MeasuredRun& run) { return run.chips.empty() ? !with_host : run.chips != chips; });
  return runs;
}

}  // namespace planner
