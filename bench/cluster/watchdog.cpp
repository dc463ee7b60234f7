#include "bench/cluster/watchdog.h"

#include <dlfcn.h>
#include <mpi.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <optional>

#include "bench/cluster/cluster_plan.h"
#include "bench/cluster/liveness.h"
#include "bench/system/stopwatch.h"
#include "bench/worker/worker.h"
#include "reports/support/files.h"

namespace bench::cluster {
namespace {

// mpirun sends SIGKILL one second after SIGTERM, and the report must be written by then.
constexpr double kSigtermGraceSeconds = 0.15;
// How long `on_progress` gets to abort an overdue rank, before the signal handler does.
constexpr double kOverdueGraceSeconds = 0.05;
constexpr double kTimerSlackSeconds = 0.2;

struct WatchdogState {
  int rank = 0;
  int size = 0;
  Job job;
  /// In seconds: the longest time without progress, and the longest time for a whole benchmark.
  double progress_limit = 0;
  double benchmark_limit = INFINITY;
  Stopwatch since_begin;
  /// When the timer runs out, by `since_begin`.
  double due = INFINITY;
  std::optional<Stopwatch> since_resume;
};
WatchdogState watchdog;
volatile std::sig_atomic_t terminated = 0;
volatile std::sig_atomic_t local_work_depth = 0;
volatile std::sig_atomic_t aborting = 0;
volatile std::sig_atomic_t overdue = 0;

void set_timer(double seconds) {
  watchdog.due = watchdog.since_begin.seconds() + seconds;
  itimerval timer{};
  timer.it_value = {static_cast<time_t>(seconds), static_cast<suseconds_t>(std::fmod(seconds, 1) * 1e6)};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

/// This runs on top of a call that will never return: from Open MPI's progress loop if the rank is there, and otherwise
/// from a signal handler. MPI guarantees neither, but a thread for it would need MPI_THREAD_MULTIPLE, which slows what
/// is measured. The process exits afterwards, and another process writes the report whether or not this works.
[[noreturn]] void abort_run(bool can_receive = true) {
  aborting = 1;
  const bool stuck = terminated == 0 && overdue != 0 && local_work_depth != 0;
  run_liveness_check({.stuck_in_local_work = stuck, .can_receive = can_receive, .terminated = &terminated});
  _exit(static_cast<int>(reports::Exit::fault));
}

bool is_ending() { return terminated != 0 || overdue != 0; }

/// The time for which the job was suspended counts against no deadline.
void on_resume(int /*signal*/) {
  if (is_ending() || aborting != 0) return;
  watchdog.since_begin.lap();
  set_timer(watchdog.progress_limit);
  watchdog.since_resume.emplace();
}

/// Only a suspended process notices its timer late. Its SIGCONT may go to another thread, and arrive after the alarm.
bool missed_timer() { return !is_ending() && watchdog.since_begin.seconds() > watchdog.due + kTimerSlackSeconds; }

/// If so, the alarm of the old timer may still be on its way.
bool was_just_resumed() {
  return !is_ending() && watchdog.since_resume && watchdog.since_resume->seconds() < kTimerSlackSeconds;
}

/// A rank that still makes progress aborts at its next step, outside MPI. The timer is for one that does not.
void on_terminate(int /*signal*/) {
  if (terminated == 0 && aborting == 0) set_timer(kSigtermGraceSeconds);
  terminated = 1;
}

void on_alarm(int /*signal*/) {
  // glibc 2.28 has no functions for these two calls.
  if (syscall(SYS_gettid) != getpid()) {
    // Only the main thread may call MPI.
    syscall(SYS_tgkill, getpid(), getpid(), SIGALRM);
  } else if (missed_timer() || was_just_resumed()) {
    on_resume(SIGCONT);
  } else if (overdue == 0) {
    overdue = 1;
    set_timer(kOverdueGraceSeconds);
  } else if (aborting == 0) {
    abort_run();
  }
}

/// A signal may land inside Open MPI's event loop, which then receives nothing more. This hook runs outside that loop.
int on_progress() {
  if ((overdue != 0 || was_pinged()) && aborting == 0) abort_run();
  return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
void on_error(MPI_Comm* /*communicator*/, int* code, ...) {
  if (aborting != 0) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(*code, text.data(), &length);
  reports::write_all(STDERR_FILENO, "gpubench: rank" + std::to_string(watchdog.rank) + ": " + text.data() + '\n');
  abort_run();
}

void handle_signal(int number, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

}  // namespace

void start_watchdog(const Job& job) {
  watchdog.job = job;
  watchdog.progress_limit = starting_deadline(job);
  MPI_Comm_rank(MPI_COMM_WORLD, &watchdog.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &watchdog.size);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(on_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  prepare_liveness_check(watchdog.rank, watchdog.size);
  if (auto* add_hook = reinterpret_cast<int (*)(int (*)())>(dlsym(RTLD_DEFAULT, "opal_progress_register_lp")))
    add_hook(on_progress);
  handle_signal(SIGALRM, on_alarm);
  handle_signal(SIGTERM, on_terminate);
  handle_signal(SIGINT, on_terminate);
  handle_signal(SIGCONT, on_resume);
  note_progress();
}

void stop_watchdog() {
  aborting = 1;
  cancel_liveness_check();
  set_timer(0);
  for (const int number : {SIGALRM, SIGTERM, SIGINT}) std::signal(number, SIG_DFL);
}

void begin_benchmark() {
  watchdog.progress_limit = running_deadline(watchdog.job);
  watchdog.benchmark_limit = watchdog.job.cluster.timeout.value_or(INFINITY);
  watchdog.since_begin.lap();
  note_progress();
}

void begin_open_ended_work() {
  watchdog.benchmark_limit = INFINITY;
  note_progress();
}

void note_progress() {
  if (missed_timer()) on_resume(SIGCONT);
  const double left = std::min(watchdog.progress_limit, watchdog.benchmark_limit - watchdog.since_begin.seconds());
  if (is_ending() || was_pinged() || left <= 0) abort_run();
  set_timer(left + 1e-3);
  heartbeat();
}

LocalWork::LocalWork() { local_work_depth = local_work_depth + 1; }
LocalWork::~LocalWork() { local_work_depth = local_work_depth - 1; }

}  // namespace bench::cluster

/// Overrides the function with which Open MPI 4 ends a rank whose peer has hung up, so that this rank is not reported
/// as dead too.
extern "C" [[noreturn]] void ompi_rte_abort(int status, const char* /*format*/, ...) {
  using namespace bench::cluster;
  if (watchdog.size > 0 && aborting == 0) abort_run(/*can_receive=*/false);
  _exit(status);
}
