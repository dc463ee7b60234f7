#include "bench/runner/cluster_run.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "bench/cluster/cluster_plan.h"
#include "bench/runner/supervisor.h"
#include "bench/system/host_inventory.h"
#include "bench/system/layout.h"
#include "bench/system/process.h"
#include "bench/system/sysfs.h"
#include "reports/diagnosis/diagnosis.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using namespace reports;

// The ranks' own deadline comes first, and their roll call after it.
constexpr double kRollCallSeconds = 3;
// mpirun kills a second after its SIGTERM.
constexpr double kHurriedSeconds = 0.7;

std::filesystem::path mpi_worker() {
  const auto path = find_worker("gpubench-mpi");
  if (!path)
    throw CannotRun("gpubench was built without MPI. Install openmpi-bin and libopenmpi-dev, and build it again.");
  return *path;
}

class ClusterRun {
 public:
  explicit ClusterRun(const Job& job) : job_(job), child_(mpi_worker(), {"--worker", encode(job)}, {}, -1) {
    report_ = {.complete = false,
               .version = GPUBENCH_VERSION,
               .created = utc_text(std::time(nullptr)),
               .mode = name_of(job.settings.mode),
               .machine = describe_host(job.settings.identify)};
    // Only the cards that ranks use are listed.
    report_.machine.cards_on_bus.clear();
    // The launcher has tied this process to a part of the machine.
    report_.machine.cpu.usable_cores.reset();
  }

  Report finish(const std::optional<std::string>& label, const std::function<void(const Report&)>& save) {
    report_.machine.label = label.value_or(counted(job_.cluster.ranks, "rank"));
    size_t saved = 0;
    supervisor_.clock().begin();
    for (Stopwatch since_saved; !finished_ && !has_ended();) {
      pollfd output{child_.output(), POLLIN, 0};
      poll(&output, 1, 50);
      supervisor_.clock().turn();
      listen();
      if (report_.results.size() == saved || since_saved.seconds() < 1) continue;
      saved = report_.results.size();
      save(report_);
      since_saved.lap();
    }
    // mpirun takes a rank that has not finalized for a fault.
    for (const Stopwatch watch; finished_ && !child_.status() && watch.seconds() < 5;) usleep(2000);
    if (!refusal_.empty()) bad_usage_ ? throw InputError(refusal_) : throw CannotRun(refusal_);
    report_.complete = finished_ && !incomplete_;
    report_.duration_s = std::round(supervisor_.seconds() * 10) / 10;
    if (const auto note = supervisor_.suspension()) report_.findings.push_back(*note);
    embed_judgement(report_);
    return report_;
  }

 private:
  void listen() {
    for (const std::string& line : child_.read_lines()) {
      if (const auto message = decode_message(line)) {
        last_message_ = supervisor_.seconds();
        take(*message);
      } else if (!line.empty()) {
        progress_.print_line(line);
      }
    }
  }

  void take(const Message& message) {
    if (!message.plan.empty()) pending_ = message.plan.front();
    if (message.result) {
      announce(message.result->benchmark);
      report_.results.push_back(*message.result);
      pending_.reset();
    }
    if (message.finding) report_.findings.push_back(*message.finding);
    incomplete_ = incomplete_ || message.incomplete;
    if (message.probe) {
      report_.simulated = message.probe->simulated;
      for (const ProbedGpu& probed : message.probe->gpus) report_.machine.gpus.push_back(probed.gpu);
    }
    if (!message.news) return;
    const ClusterNews& news = *message.news;
    if (news.cluster) report_.cluster = news.cluster;
    if (!news.pids.empty()) pids_ = news.pids;
    if (news.lost_ranks) roll_call_ = news.lost_ranks;
    if (news.called_rank) called_rank_ = news.called_rank;
    finished_ = news.finished;
    refusal_ = news.refusal;
    bad_usage_ = news.bad_usage;
  }

  void announce(const std::string& benchmark) {
    if (announced_.insert(benchmark).second) progress_.print_line("Measuring " + benchmark);
  }

  std::vector<int> local_ranks_in(char state) const {
    std::vector<int> ranks;
    for (size_t rank = 0; rank < pids_.size(); ++rank) {
      if (pids_[rank] > 0 && state_of(pids_[rank]).letter == state) ranks.push_back(static_cast<int>(rank));
    }
    return ranks;
  }

  /// Whether the run is over before its end. If so, the report says why.
  bool has_ended() {
    // Ranks of this node are watched directly, which is quicker and surer than a roll call.
    std::vector<int> dead = local_ranks_in('Z');
    const std::optional<int> status = child_.status();
    listen();
    if (finished_) return true;
    const auto stop = job_.cluster.suite_folder ? Supervisor::interruption() : supervisor_.stop_reason();
    if (stop && !since_stop_) {
      since_stop_.emplace();
      child_.signal(SIGTERM);
    }
    const double limit = report_.cluster ? running_deadline(job_) : starting_deadline(job_);
    const bool silent = supervisor_.seconds() - last_message_ > limit + kRollCallSeconds;
    const bool died = (status || !dead.empty()) && !roll_call_;
    const bool out_of_time = since_stop_ && since_stop_->seconds() > kHurriedSeconds;
    if (!died && !silent && !roll_call_ && !out_of_time) return false;
    if (pids_.empty() && !stop) fail_to_start(status);
    // Rank 0 itself may not get past its call to a dead rank.
    if (!roll_call_ && called_rank_) {
      roll_call_ = {*called_rank_};
      std::erase(dead, 0);
    } else if (!roll_call_ && status && dead.empty()) {
      dead = {0};
    }
    explain_end(since_stop_ ? std::vector<int>() : dead, stop, limit);
    return true;
  }

  void explain_end(const std::vector<int>& dead, const std::optional<Finding>& stop, double limit) {
    const std::vector<int> stopped = local_ranks_in('T');
    const std::vector<int> silent = roll_call_.value_or(std::vector<int>());
    if (!dead.empty()) return name_lost(dead, "died");
    if (!stopped.empty()) return name_lost(stopped, "was stopped");
    // In the launcher's hurry, ranks that wait inside NCCL do not get to answer.
    if (!silent.empty())
      return name_lost(stop && silent.size() > 1 ? std::vector{kUnknownRank} : silent, "died or stalled");
    if (stop) {
      report_.findings.push_back(*stop);
      return give_up_case(Status::skipped, "the run ended first: " + stop->code);
    }
    if (!roll_call_) return name_lost({0}, "stalled");
    if (!pending_) pending_ = Result{.benchmark = "cluster", .device = "cluster"};
    give_up_case(Status::timeout,
                 fmt::format("every rank answers, and it was not done within {} s", format_short(limit)));
  }

  [[noreturn]] static void fail_to_start(const std::optional<int>& status) {
    if (status && lacked_library(*status))
      throw CannotRun("the MPI worker cannot load its libraries. Install openmpi-bin, or build gpubench again.");
    throw CannotRun(
        "MPI did not start. Every rank must run the same `gpubench cluster`, and the nodes must reach each other.");
  }

  void name_lost(const std::vector<int>& ranks, const char* fate) {
    for (const int rank : ranks) {
      const bool known = rank != kUnknownRank;
      std::string name = known ? fmt::format("rank {}", rank) : "a rank, which the launcher names,";
      if (known && report_.cluster && rank < std::ssize(report_.cluster->ranks)) {
        const ClusterRank& member = report_.cluster->ranks[static_cast<size_t>(rank)];
        name += " on " + member.host_name.value_or(fmt::format("node {}", member.node));
      }
      report_.findings.push_back(
          {"rank_lost", Severity::error, known ? std::optional(fmt::format("rank{}", rank)) : std::nullopt,
           fmt::format("The run ended because {} {}{}.", name, fate, pending_ ? " during " + pending_->benchmark : ""),
           "See what the launcher printed and that node's `sudo dmesg`, and run `gpubench all` there."});
    }
    give_up_case(Status::skipped, "the run ended first: rank_lost");
  }

  void give_up_case(Status status, const std::string& reason) {
    if (!pending_) return;
    pending_->status = status;
    pending_->reason = reason;
    report_.results.push_back(*pending_);
  }

  const Job& job_;
  Progress progress_;
  /// For its signals and the time of --quick.
  Supervisor supervisor_{job_.settings.mode, std::nullopt, progress_};
  Child child_;
  Report report_;
  std::optional<Result> pending_;
  std::set<std::string> announced_;
  std::vector<int> pids_;
  std::optional<std::vector<int>> roll_call_;
  std::optional<int> called_rank_;
  double last_message_ = 0;
  std::optional<Stopwatch> since_stop_;
  std::string refusal_;
  bool bad_usage_ = false;
  bool finished_ = false;
  bool incomplete_ = false;
};

}  // namespace

Launch launch_of_this_process() {
  // A shell inside a Slurm allocation has SLURM_NTASKS too, and only a step has this count.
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

void become_rank(const Job& job) {
  std::vector<std::string> words{mpi_worker(), "--worker", encode(job)};
  // Only rank 0 has anyone to report to.
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  if (nowhere) dup2(nowhere.get(), STDOUT_FILENO);
  execv(words.front().c_str(), pointers_to(words).data());
  throw CannotRun("cannot start gpubench-mpi: " + error_text(errno) + ".");
}

Report run_cluster(const Job& job, const std::optional<std::string>& label,
                   const std::function<void(const Report&)>& save) {
  return ClusterRun(job).finish(label, save);
}

}  // namespace bench
