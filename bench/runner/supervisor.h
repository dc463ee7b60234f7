#pragma once

#include <algorithm>
#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/runner/progress.h"
#include "bench/system/awake_clock.h"
#include "bench/system/limits.h"
#include "bench/worker/child.h"
#include "bench/worker/job.h"

namespace bench {

struct Assignment {
  Job job;
  bool needs_cuda = false;
  int data_fd = -1;
  /// NAME=value, for a CUDA worker.
  std::vector<std::string> variables;
};

/// All that came of a job. Every case that it announced has a result, however the worker ended.
struct Outcome {
  std::vector<reports::Result> results;
  std::vector<reports::Finding> findings;
  std::vector<reports::Gpu> gpus;
  std::optional<Probe> probe;
  bool incomplete = false;
  /// Why the worker was stopped or died; empty if it ended by itself.
  std::string cut_short;
  std::optional<reports::Timeline> soak;
};

/// Runs jobs in child processes, so that a hang or a crash costs only its own cases.
/// From its construction on, Ctrl-C, SIGTERM and SIGHUP end the jobs and not the program.
class Supervisor {
 public:
  /// `timeout` bounds each benchmark. A worker is also stopped when it falls silent.
  Supervisor(Mode mode, std::optional<double> timeout, Progress& progress);

  /// Runs the assignments at the same time, and returns their outcomes in the same order.
  std::vector<Outcome> run(const std::vector<Assignment>& assignments);

  /// The warning to give once no more work may start: after a signal, or when --quick has used its time.
  std::optional<reports::Finding> stop_reason() const;
  /// The same, for a signal alone.
  static std::optional<reports::Finding> interruption();

  /// Without persistence mode, the driver shuts the cards down between workers, and each would wait seconds for them.
  void keep_driver_awake();

  /// No deadline counts the time for which the run was suspended.
  AwakeClock& clock() { return clock_; }
  double seconds() const { return clock_.seconds(); }
  /// The note to give if it was.
  std::optional<reports::Finding> suspension() const;

  using Snapshot = std::function<std::vector<Outcome>()>;
  /// Called when a result has come. Until it returns, its argument gives the outcomes of all jobs so far.
  std::function<void(const Snapshot&)> on_news;

 private:
  class Worker;
  double silence_limit(const Worker& worker) const;
  std::string why_overdue(const Worker& worker) const;
  void watch(Worker& worker);
  void pass_on_news(std::deque<Worker>& workers) const;

  Mode mode_;
  std::optional<double> timeout_;
  Progress& progress_;
  /// Stopping a worker takes up to a second.
  AwakeClock clock_{1.5};
  /// A worker that gets only part of a core is slow, and has not hung.
  double core_share_ = std::min(1.0, cgroup_limits().cpus.value_or(1));
  std::set<std::string> hung_devices_;
  bool pair_has_hung_ = false;
  std::vector<Outcome> earlier_;
  std::optional<Child> driver_holder_;
};

}  // namespace bench
