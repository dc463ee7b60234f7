#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/benchmarks/benchmark.h"
#include "bench/runner/run_clock.h"
#include "bench/runner/worker_process.h"
#include "bench/system/limits.h"

namespace bench {

/// Runs jobs in child processes, so that a hang or a crash costs only its own cases.
/// From its construction on, Ctrl-C, SIGTERM and SIGHUP end the jobs and not the program.
class Supervisor {
 public:
  /// `timeout` bounds each benchmark. A worker is also stopped when it sends no message for too long.
  Supervisor(Mode mode, std::optional<double> timeout, Progress& progress);

  /// Runs the assignments at the same time, and returns their outcomes in the same order.
  std::vector<Outcome> run(const std::vector<Assignment>& assignments);
  Outcome run_one(const Assignment& assignment) { return run({assignment}).front(); }

  /// Without persistence mode, the driver shuts the cards down between workers, and each would wait seconds for them.
  void keep_driver_awake();

  const RunClock& clock() const { return clock_; }

  using Snapshot = std::function<std::vector<Outcome>()>;
  /// Called when results have arrived. Until it returns, its argument gives the outcomes of all jobs so far.
  std::function<void(const Snapshot&)> on_results;

 private:
  double silence_limit(const WorkerProcess& worker) const;
  double default_silence_limit(const WorkerState& state) const;
  std::string why_overdue(const WorkerProcess& worker) const;
  void check(WorkerProcess& worker);
  void stop_overdue(WorkerProcess& worker, const std::string& reason);
  void notify_of_results(std::deque<WorkerProcess>& workers) const;

  Mode mode_;
  std::optional<double> timeout_;
  Progress& progress_;
  /// A worker that gets only part of a core is slow, and has not hung.
  double core_share_ = std::min(1.0, cgroup_limits().cpus.value_or(1));
  RunClock clock_{mode_};
  std::set<std::string> hung_devices_;
  bool pair_has_hung_ = false;
  std::vector<Outcome> earlier_outcomes_;
  std::optional<Child> driver_holder_;
};

}  // namespace bench
