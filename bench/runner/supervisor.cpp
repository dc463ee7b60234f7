#include "bench/runner/supervisor.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <utility>

#include "bench/benchmarks/benchmark.h"
#include "bench/system/layout.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using reports::Finding;
using reports::Severity;
using reports::Status;

// Leaves time to stop the workers and write the report within the 30 s that --quick promises.
constexpr double kQuickSeconds = 28;
constexpr int kMaxStrayLines = 20;

volatile std::sig_atomic_t interrupted = 0;

void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupted = 1; };
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup it stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // An ignored SIGCHLD, if inherited, would hide how workers end.
  std::signal(SIGCHLD, SIG_DFL);
}

bool needs_train_worker(const Job& job) {
  const Benchmark* benchmark = find_benchmark(job.task);
  return benchmark != nullptr && benchmark->needs_train_worker;
}

/// Nothing unless the job lasts a set time.
std::optional<double> duration_of(const Job& job) {
  const Benchmark* benchmark = find_benchmark(job.task);
  if (benchmark == nullptr || benchmark->duration == nullptr) return std::nullopt;
  return benchmark->duration(job.settings, job.cards);
}

std::filesystem::path program_for(const Assignment& assignment) {
  if (!assignment.needs_cuda && !needs_train_worker(assignment.job)) return this_program();
  const char* name = assignment.needs_cuda ? "gpubench-cuda" : "gpubench-train";
  return find_worker(name).value_or(this_program().replace_filename(name));
}

std::vector<std::string> variables_for(const Assignment& assignment) {
  if (!assignment.needs_cuda || assignment.job.targets.empty()) return {};
  std::vector<std::string> ids;
  ids.reserve(assignment.job.targets.size());
  for (const Target& target : assignment.job.targets) ids.push_back(target.cuda_id);
  std::vector<std::string> variables = assignment.variables;
  variables.push_back("CUDA_VISIBLE_DEVICES=" + reports::join(ids, ","));
  return variables;
}

}  // namespace

/// A running job, and what it has said so far.
class Supervisor::Worker {
 public:
  Worker(const Assignment& assignment, const AwakeClock& clock)
      : job(assignment.job), clock_(clock), start_(clock.seconds()), last_message_(start_) {
    try {
      child.emplace(program_for(assignment), std::vector<std::string>{"--worker", encode(job)},
                    variables_for(assignment), assignment.data_fd);
    } catch (const std::system_error& error) {
      outcome.incomplete = true;
      end(Status::skipped, error.what());
    }
  }

  void listen(const Progress& progress) {
    if (!child) return;
    for (const std::string& line : child->read_lines()) {
      if (const auto message = decode_message(line)) {
        take(*message);
      } else if (!line.empty() && ++stray_lines_ <= kMaxStrayLines) {
        progress.print_line(job.task + ": " + line);
      }
    }
  }

  /// Stops the child, and gives every case that has no result this status.
  void end(Status status, const std::string& reason) {
    child.reset();
    outcome.cut_short = reason;
    if (!starting_.empty()) pending_.push_back({.benchmark = job.task, .device = starting_});
    if (pending_.empty() && (outcome.results.empty() || status != Status::skipped)) {
      for (const Target& target : job.targets) pending_.push_back({.benchmark = job.task, .device = target.id});
    }
    for (reports::Result& result : pending_) {
      result.status = status;
      result.reason = reason;
      outcome.results.push_back(result);
    }
    pending_.clear();
  }

  bool has_announced_cases() const { return starting_.empty() && (!pending_.empty() || !outcome.results.empty()); }

  /// All its results are in, so nothing that befalls it any more is a fault of theirs.
  void excuse(const std::string& mishap) {
    child.reset();
    outcome.findings.push_back({"unclean_exit", Severity::note, std::nullopt,
                                fmt::format("After its last result of {}, {}. The results stand.", job.task, mishap),
                                "Libraries sometimes fail as they unload. If it repeats, update the driver."});
  }

  double seconds_running() const { return clock_.seconds() - start_; }
  double seconds_silent() const { return clock_.seconds() - last_message_; }

  bool has_cases_left() const {
    return !pending_.empty() || !starting_.empty() || (outcome.results.empty() && !outcome.probe);
  }

  double share_done() const {
    if (child && duration_) return std::min(1.0, seconds_running() / *duration_);
    const auto done = static_cast<double>(outcome.results.size());
    return child ? done / std::max(1.0, done + static_cast<double>(pending_.size())) : 1;
  }

  const Job& job;
  std::optional<Child> child;
  Outcome outcome;
  bool stops_all = false;
  /// It has said something that is worth keeping.
  bool has_news = false;

 private:
  void take(const Message& message) {
    last_message_ = clock_.seconds();
    if (!message.starting.empty() || !message.plan.empty() || message.result) starting_ = message.starting;
    // --timeout bounds each pair.
    if (!job.pairs.empty() && (!message.starting.empty() || !message.plan.empty())) start_ = last_message_;
    pending_.insert(pending_.end(), message.plan.begin(), message.plan.end());
    if (message.result) {
      outcome.results.push_back(*message.result);
      if (!pending_.empty()) pending_.pop_front();
    }
    if (message.finding) outcome.findings.push_back(*message.finding);
    if (message.gpu) outcome.gpus.push_back(*message.gpu);
    if (message.probe) outcome.probe = message.probe;
    if (message.soak) {
      std::vector<reports::SoakPoint> points =
          outcome.soak ? std::move(outcome.soak->points) : std::vector<reports::SoakPoint>();
      points.insert(points.end(), message.soak->points.begin(), message.soak->points.end());
      outcome.soak = message.soak;
      outcome.soak->points = std::move(points);
    }
    stops_all = stops_all || message.stop_all;
    has_news = has_news || message.result || message.soak;
    outcome.incomplete = outcome.incomplete || message.incomplete;
  }

  const AwakeClock& clock_;
  std::optional<double> duration_ = duration_of(job);
  double start_;
  double last_message_;
  std::deque<reports::Result> pending_;
  int stray_lines_ = 0;
  std::string starting_;
};

Supervisor::Supervisor(Mode mode, std::optional<double> timeout, Progress& progress)
    : mode_(mode), timeout_(timeout), progress_(progress) {
  catch_signals();
}

void Supervisor::keep_driver_awake() {
  try {
    driver_holder_.emplace(this_program(), std::vector<std::string>{"--worker", encode(Job{kHoldTask})},
                           std::vector<std::string>(), -1);
  } catch (const std::system_error&) {
    // It only saves time.
    return;
  }
}

std::optional<Finding> Supervisor::interruption() {
  if (interrupted == 0) return std::nullopt;
  return Finding{"interrupted", Severity::warning, std::nullopt, "The run was interrupted.",
                 "Run it again for the cases that were skipped."};
}

std::optional<Finding> Supervisor::stop_reason() const {
  if (interrupted != 0) return interruption();
  if (mode_ == Mode::quick && seconds() > kQuickSeconds) {
    return Finding{"out_of_time", Severity::warning, std::nullopt, "The 30 s of --quick ran out.",
                   "Run it without --quick, or on fewer devices."};
  }
  return std::nullopt;
}

std::optional<Finding> Supervisor::suspension() const {
  if (clock_.suspended_seconds() == 0) return std::nullopt;
  return Finding{"suspended", Severity::note, std::nullopt,
                 "The run stood still for " + reports::format_short(clock_.suspended_seconds(), 0) +
                     " s, as when it is suspended. No deadline counts that time.",
                 "If a figure looks low, measure it again."};
}

/// A card that has hung once gets less patience, so that it does not use up the others' time.
double Supervisor::silence_limit(const Worker& worker) const {
  const Job& job = worker.job;
  const bool has_hung =
      std::ranges::any_of(job.targets, [&](const Target& target) { return hung_devices_.contains(target.id); });
  if (job.task == kProbeTask) return by_mode(mode_, 12, 60, 60);
  // --timeout asks for patience, but under --quick the other cards must still get their turn.
  if (timeout_ && mode_ != Mode::quick) return *timeout_;
  if (const auto own_limit = benchmark_of(job).silence_limit) {
    const WorkerState state{mode_, job.targets.size(), worker.has_announced_cases(), has_hung, pair_has_hung_};
    if (const auto seconds = own_limit(state)) return *seconds;
  }
  // Starting CUDA and loading its libraries take long, and give no sign of life.
  if (!worker.has_announced_cases()) return has_hung ? by_mode(mode_, 4, 20, 60) : by_mode(mode_, 12, 60, 120);
  return has_hung ? by_mode(mode_, 1.5, 5.0, 30.0) : by_mode(mode_, timeout_ ? 10 : 6, 30, 120);
}

std::string Supervisor::why_overdue(const Worker& worker) const {
  if (timeout_ && worker.job.task != kProbeTask && worker.seconds_running() > *timeout_)
    return "not done within the --timeout of " + reports::format_short(*timeout_, 3) + " s";
  const double limit = silence_limit(worker) / core_share_;
  return worker.seconds_silent() > limit ? "no progress for " + reports::format_short(limit) + " s" : "";
}

void Supervisor::watch(Worker& worker) {
  if (!worker.child) return;
  // Asked first, so that nothing printed before the end is missed.
  const std::optional<int> status = worker.child->status();
  clock_.turn();
  worker.listen(progress_);
  const std::string overdue = why_overdue(worker);
  if (status && lacked_library(*status)) {
    worker.outcome.incomplete = true;
    const bool on_gpu = worker.job.targets.empty() || worker.job.targets.front().id != "cpu";
    worker.outcome.findings.push_back(
        {on_gpu ? "cuda_missing" : "library_missing", Severity::warning, std::nullopt,
         fmt::format("The {} worker cannot find a library that it was built with.", on_gpu ? "CUDA" : "training"),
         on_gpu ? "Put the toolkit's lib folder in LD_LIBRARY_PATH, or build again."
                : "Install libdnnl-dev and libjpeg-dev, or build again."});
    worker.end(Status::skipped, "the worker could not load its libraries");
  } else if (status && WIFEXITED(*status) && !worker.has_cases_left()) {
    worker.child.reset();
  } else if (status && !worker.has_cases_left()) {
    worker.excuse(describe_status(*status));
  } else if (const auto stop = stop_reason()) {
    worker.outcome.incomplete = true;
    worker.outcome.findings.push_back(*stop);
    worker.end(Status::skipped, "the run ended first: " + stop->code);
  } else if (status) {
    worker.end(Status::crashed, describe_status(*status));
  } else if (!overdue.empty() && !worker.has_cases_left()) {
    worker.excuse("the worker did not end");
  } else if (!overdue.empty()) {
    if (worker.job.targets.size() == 1) hung_devices_.insert(worker.job.targets.front().id);
    pair_has_hung_ = pair_has_hung_ || !worker.job.pairs.empty();
    worker.end(Status::timeout, overdue);
  }
}

void Supervisor::pass_on_news(std::deque<Worker>& workers) const {
  bool has_news = false;
  for (Worker& worker : workers) has_news = std::exchange(worker.has_news, false) || has_news;
  if (!has_news || !on_news) return;
  on_news([&] {
    std::vector<Outcome> all = earlier_;
    for (const Worker& worker : workers) all.push_back(worker.outcome);
    return all;
  });
}

std::vector<Outcome> Supervisor::run(const std::vector<Assignment>& assignments) {
  clock_.begin();
  std::deque<Worker> workers;
  for (const Assignment& assignment : assignments) workers.emplace_back(assignment, clock_);
  while (true) {
    std::vector<pollfd> outputs;
    double share = 0;
    for (Worker& worker : workers) {
      watch(worker);
      if (worker.child && std::ranges::any_of(workers, &Worker::stops_all))
        worker.end(Status::skipped, "a card reached the temperature limit");
      if (worker.child) outputs.push_back({worker.child->output(), POLLIN, 0});
      share += worker.share_done() / static_cast<double>(workers.size());
    }
    if (outputs.empty()) break;
    pass_on_news(workers);
    progress_.update(share);
    // A closed pipe means that the exit is a moment away.
    const bool closing = std::ranges::any_of(outputs, [](const pollfd& output) { return output.fd < 0; });
    poll(outputs.data(), outputs.size(), closing ? 2 : 50);
  }
  std::vector<Outcome> outcomes;
  outcomes.reserve(workers.size());
  pass_on_news(workers);
  for (Worker& worker : workers) outcomes.push_back(std::move(worker.outcome));
  earlier_.insert(earlier_.end(), outcomes.begin(), outcomes.end());
  return outcomes;
}

}  // namespace bench
