#include "bench/runner/cluster_run.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <set>

#include "bench/cluster/cluster_plan.h"
#include "bench/runner/error_history.h"
#include "bench/runner/progress.h"
#include "bench/runner/report_building.h"
#include "bench/system/error_counters.h"
#include "bench/system/layout.h"
#include "bench/system/process.h"
#include "bench/worker/child.h"
#include "bench/worker/collective_sweep.h"
#include "reports/diagnosis/diagnosis.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using namespace reports;

// Added to the ranks' own deadline, to leave time for their liveness check.
constexpr double kLivenessCheckSeconds = 3;
// mpirun sends SIGKILL one second after SIGTERM.
constexpr double kSecondsAfterSigterm = 0.7;

std::filesystem::path mpi_worker() {
  const auto path = find_worker("gpubench-mpi");
  if (!path) {
    throw CannotRun(
        "this gpubench was built without MPI, or comes from the wheel, which has none. Use the tarball, or install "
        "openmpi-bin and libopenmpi-dev and build it again.");
  }
  return *path;
}

[[noreturn]] void throw_start_failure(const std::optional<int>& status) {
  if (status && missing_shared_library(*status))
    throw CannotRun("the MPI worker cannot load its libraries. Install openmpi-bin, or build gpubench again.");
  throw CannotRun(
      "MPI did not start. Every rank must run the same `gpubench cluster`, and the nodes must reach each other.");
}

/// "rank 3 on node 1".
std::string describe_rank(int rank, const std::optional<Cluster>& cluster) {
  if (rank == kUnknownRank) return "a rank, which the launcher names,";
  if (!cluster || rank >= std::ssize(cluster->ranks)) return fmt::format("rank {}", rank);
  const ClusterRank& member = cluster->ranks[static_cast<size_t>(rank)];
  return fmt::format("rank {} on {}", rank, member.host_name.value_or(fmt::format("node {}", member.node)));
}

class ClusterRun {
 public:
  ClusterRun(const Job& job, const ClusterOutput& output)
      : job_(job),
        output_(output),
        child_(mpi_worker(), {"--worker", encode(job)}, {}, -1),
        report_(empty_report(job.settings)) {
    report_.complete = false;
    // Only the cards that ranks use are listed.
    report_.machine.cards_on_bus.clear();
    // The launcher has bound this process to a part of the machine.
    report_.machine.cpu.usable_cores.reset();
  }

  Report execute(const std::optional<std::string>& label) {
    report_.machine.label = label.value_or(counted(job_.cluster.ranks, "rank"));
    collect_results();
    // mpirun treats a rank that exits without MPI_Finalize as failed, so the child gets time for that.
    for (const Stopwatch watch; finished_ && !child_.status() && watch.seconds() < 5;) usleep(2000);
    throw_if_startup_failed();
    output_.standby.renew([this] { output_.on_kill(judged_report()); });
    finish_error_histories(report_.machine, seconds_for_last_reading());
    return judged_report();
  }

 private:
  Report judged_report() {
    report_.complete = finished_ && !incomplete_;
    report_.duration_s = clock_.duration_s();
    if (const auto note = clock_.suspension()) report_.findings.push_back(*note);
    embed_judgement(report_);
    return report_;
  }

  /// A launcher's SIGKILL does not wait for a slow disk, and can follow its SIGTERM at once.
  void prepare_for_kill() {
    if (report_.results.empty()) return;
    output_.standby.renew([this] {
      // A ping that has been out only briefly says nothing against its rank.
      std::vector<int> dead;
      if (!unresponsive_ranks_ && is_overdue()) infer_lost_ranks(/*rank0_exited=*/false, dead);
      explain_early_end(dead, RunClock::interruption().value_or(RunClock::killed()));
      output_.on_kill(judged_report());
    });
  }

  void collect_results() {
    size_t saved = 0;
    clock_.begin();
    for (Stopwatch since_saved; !finished_ && !has_ended();) {
      pollfd output{child_.output(), POLLIN, 0};
      poll(&output, 1, 50);
      clock_.tick();
      read_messages();
      if (report_.results.size() == saved || since_saved.seconds() < 1) continue;
      saved = report_.results.size();
      prepare_for_kill();
      output_.checkpoint(report_);
      since_saved.lap();
    }
  }

  double seconds_for_last_reading() const {
    // Once a rank has ended early, mpirun is about to kill this process, and the report matters more.
    constexpr double kBeforeKill = 0.15;
    if (!finished_) return kBeforeKill;
    // --suite is outside the time of --quick.
    if (job_.cluster.suite_folder) return RunClock(job_.settings.mode).seconds_for_last_reading();
    return clock_.seconds_for_last_reading();
  }

  void throw_if_startup_failed() const {
    if (startup_error_.empty()) return;
    if (bad_usage_) throw InputError(startup_error_);
    throw CannotRun(startup_error_);
  }

  void read_messages() {
    for (const std::string& line : child_.read_lines()) {
      if (const auto message = decode_message(line)) {
        last_message_ = clock_.seconds();
        record(*message);
      } else if (!line.empty()) {
        progress_.print_line(line);
      }
    }
  }

  void record(const Message& message) {
    if (!message.plan.empty()) pending_ = message.plan.front();
    if (message.result) record_result(*message.result);
    if (message.finding) report_.findings.push_back(*message.finding);
    if (message.incomplete) incomplete_ = true;
    if (message.probe) record_cards(*message.probe);
    if (message.cluster_update) record_update(*message.cluster_update);
  }

  void record_cards(const Probe& probe) {
    report_.simulated = probe.simulated;
    for (const ProbedGpu& probed : probe.gpus) {
      Gpu& gpu = report_.machine.gpus.emplace_back(probed.gpu);
      if (gpu.errors) record_early_reading(*gpu.errors, *gpu.errors);
    }
  }

  void record_result(Result result) {
    if (text_of(result.params, "backend") == "nccl") note_disabled_p2p(result.details);
    if (announced_.insert(result.benchmark).second) progress_.print_line("Measuring " + result.benchmark);
    report_.results.push_back(result);
    pending_.reset();
  }

  void record_update(const ClusterUpdate& update) {
    if (update.cluster) report_.cluster = update.cluster;
    if (!update.pids.empty()) pids_ = update.pids;
    if (update.lost_ranks) unresponsive_ranks_ = update.lost_ranks;
    if (update.contacted_rank) last_pinged_rank_ = update.contacted_rank;
    finished_ = update.finished;
    startup_error_ = update.refusal;
    bad_usage_ = update.bad_usage;
  }

  /// The ranks on this node whose process has that state in /proc.
  std::vector<int> local_ranks_in(char state) const {
    std::vector<int> ranks;
    for (size_t rank = 0; rank < pids_.size(); ++rank) {
      if (pids_[rank] > 0 && state_of(pids_[rank]).letter == state) ranks.push_back(static_cast<int>(rank));
    }
    return ranks;
  }

  /// If the run must stop, sends rank 0 one SIGTERM, and returns the reason. --suite is outside the time of --quick.
  std::optional<Finding> forward_stop_request() {
    auto stop = job_.cluster.suite_folder ? RunClock::interruption() : clock_.stop_reason();
    if (stop && !since_stop_) {
      since_stop_.emplace();
      child_.signal(SIGTERM);
    }
    return stop;
  }

  double progress_limit() const { return report_.cluster ? running_deadline(job_) : starting_deadline(job_); }

  bool is_overdue() const {
    if (clock_.seconds() - last_message_ > progress_limit() + kLivenessCheckSeconds) return true;
    return since_stop_ && since_stop_->seconds() > kSecondsAfterSigterm;
  }

  /// Whether the run is over. If it ended early, the report gets the cause.
  bool has_ended() {
    // Ranks on this node are watched directly, which is faster and more reliable than the liveness check.
    std::vector<int> dead = local_ranks_in('Z');
    const std::optional<int> status = child_.status();
    read_messages();
    if (finished_) return true;
    const std::optional<Finding> stop = forward_stop_request();
    const bool rank_is_lost = status || !dead.empty() || unresponsive_ranks_;
    if (!rank_is_lost && !is_overdue()) {
      if (stop || last_pinged_rank_) prepare_for_kill();
      return false;
    }
    if (pids_.empty() && !stop) throw_start_failure(status);
    // Rank 0 exits by itself once it has given the result of its liveness check.
    if (unresponsive_ranks_) {
      std::erase(dead, 0);
    } else {
      infer_lost_ranks(status.has_value(), dead);
    }
    explain_early_end(dead, stop);
    return true;
  }

  /// For a run whose liveness check gave no result.
  void infer_lost_ranks(bool rank0_exited, std::vector<int>& dead) {
    if (last_pinged_rank_) {
      // A ping to a dead rank may have ended or blocked rank 0.
      unresponsive_ranks_ = std::vector{*last_pinged_rank_};
      std::erase(dead, 0);
    } else if (rank0_exited && dead.empty()) {
      dead = {0};
    }
  }

  void explain_early_end(const std::vector<int>& dead, const std::optional<Finding>& stop) {
    const std::vector<int> stopped = local_ranks_in('T');
    // After a request to stop, ranks are expected to exit.
    if (!dead.empty() && !since_stop_) return report_lost(dead, "died");
    if (!stopped.empty()) return report_lost(stopped, "was stopped");
    std::vector<int> unresponsive = unresponsive_ranks_.value_or(std::vector<int>());
    // After SIGTERM the check is short, and ranks that only wait inside NCCL do not get to reply either.
    if (stop && unresponsive.size() > 1) unresponsive = {kUnknownRank};
    if (!unresponsive.empty()) return report_lost(unresponsive, "died or stalled");
    if (stop) {
      report_.findings.push_back(*stop);
      return abandon_pending_case(Status::skipped, run_ended_first(stop->code));
    }
    if (!unresponsive_ranks_) return report_lost({0}, "stalled");
    report_timeout();
  }

  void report_timeout() {
    if (!pending_) pending_ = Result{.benchmark = "cluster", .device = "cluster"};
    const std::string limit = format_short(progress_limit());
    abandon_pending_case(Status::timeout, fmt::format("every rank answers, and it was not done within {} s", limit));
  }

  void report_lost(const std::vector<int>& ranks, const char* what_happened) {
    const std::string during = pending_ ? " during " + pending_->benchmark : "";
    for (const int rank : ranks) {
      const std::string who = describe_rank(rank, report_.cluster);
      Finding finding{
          .code = "rank_lost",
          .severity = Severity::error,
          .message = fmt::format("The run ended because {} {}{}.", who, what_happened, during),
          .remedy = "See what the launcher printed and that node's `sudo dmesg`, and run `gpubench all` there."};
      if (rank != kUnknownRank) finding.device = fmt::format("rank{}", rank);
      report_.findings.push_back(finding);
    }
    abandon_pending_case(Status::skipped, run_ended_first("rank_lost"));
  }

  void abandon_pending_case(Status status, const std::string& reason) {
    if (!pending_) return;
    pending_->status = status;
    pending_->reason = reason;
    report_.results.push_back(*pending_);
  }

  const Job& job_;
  const ClusterOutput& output_;
  Progress progress_;
  RunClock clock_{job_.settings.mode};
  Child child_;
  Report report_;
  /// The case that is under way.
  std::optional<Result> pending_;
  std::set<std::string> announced_;
  std::vector<int> pids_;
  /// The result of the liveness check, once there has been one.
  std::optional<std::vector<int>> unresponsive_ranks_;
  std::optional<int> last_pinged_rank_;
  double last_message_ = 0;
  std::optional<Stopwatch> since_stop_;
  std::string startup_error_;
  bool bad_usage_ = false;
  bool finished_ = false;
  bool incomplete_ = false;
};

}  // namespace

Launch launch_of_this_process() {
  // A shell inside a Slurm allocation has SLURM_NTASKS too, but only a job step has SLURM_STEP_NUM_TASKS.
  for (const auto& [rank, size] :
       {std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"), std::pair("PMI_RANK", "PMI_SIZE"),
        std::pair("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")}) {
    const char* own = std::getenv(rank);
    const char* all = std::getenv(size);
    if (own != nullptr && all != nullptr)
      return {parse_count(own, rank, 0, 1'000'000), parse_count(all, size, 1, 1'000'000)};
  }
  return {};
}

void exec_mpi_worker(const Job& job) {
  std::vector<std::string> words{mpi_worker(), "--worker", encode(job)};
  // Only rank 0 has anyone to report to.
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  if (nowhere) dup2(nowhere.get(), STDOUT_FILENO);
  execv(words.front().c_str(), pointers_to(words).data());
  throw CannotRun("cannot start gpubench-mpi: " + error_text(errno) + ".");
}

Report run_cluster(const Job& job, const std::optional<std::string>& label, const ClusterOutput& output) {
  return ClusterRun(job, output).execute(label);
}

}  // namespace bench
