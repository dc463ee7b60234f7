#include "bench/cluster/watchdog.h"

#include <dlfcn.h>
#include <mpi.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <optional>

#include "bench/cluster/cluster_plan.h"
#include "bench/system/stopwatch.h"
#include "bench/worker/worker.h"
#include "reports/support/files.h"

namespace bench::cluster {
namespace {

// mpirun kills a second after its SIGTERM, and the report must be written by then.
constexpr double kGraceSeconds = 0.15;
constexpr double kHurriedSeconds = 0.35;
constexpr double kLastCallSeconds = 0.05;
constexpr double kRollCallSeconds = 2;
constexpr double kLateSeconds = 0.2;
constexpr int kCallTag = 2;
constexpr int kSilent = -1;

struct State {
  MPI_Comm roll_call = MPI_COMM_NULL;
  int rank = 0;
  int size = 0;
  Job job;
  double silence = 0;
  double bound = INFINITY;
  Stopwatch since_begin;
  /// When the timer runs out, by `since_begin`.
  double due = INFINITY;
  std::optional<Stopwatch> since_resume;
  /// Rank 0's call, which lands here whenever MPI makes progress.
  MPI_Request awaited_call = MPI_REQUEST_NULL;
  int called = 0;
};
State state;
volatile std::sig_atomic_t terminated = 0;
volatile std::sig_atomic_t in_own_work = 0;
volatile std::sig_atomic_t giving_up = 0;
volatile std::sig_atomic_t overdue = 0;

void wake_in(double seconds) {
  state.due = state.since_begin.seconds() + seconds;
  itimerval timer{};
  timer.it_value = {static_cast<time_t>(seconds), static_cast<suseconds_t>(std::fmod(seconds, 1) * 1e6)};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void take_answer(std::vector<int>& answers) {
  int arrived = 0;
  MPI_Status status{};
  MPI_Iprobe(MPI_ANY_SOURCE, 0, state.roll_call, &arrived, &status);
  if (arrived != 0)
    MPI_Recv(&answers.at(static_cast<size_t>(status.MPI_SOURCE)), 1, MPI_INT, status.MPI_SOURCE, 0, state.roll_call,
             MPI_STATUS_IGNORE);
}

/// The ranks that do not answer, or else those that are stuck in work of their own.
std::vector<int> call_the_roll(int own_answer) {
  std::vector<int> answers(static_cast<size_t>(state.size), kSilent);
  answers.front() = own_answer;
  std::vector<MPI_Request> calls(answers.size());
  Stopwatch since_call;
  // The launcher's signal reaches other nodes too late, so they are called. One at a time, because a call to a dead
  // rank may end or block this one, and gpubench must then know whom it called.
  size_t called = 0;
  for (const Stopwatch watch; std::ranges::count(answers, kSilent) > 0 &&
                              watch.seconds() < (terminated != 0 ? kHurriedSeconds : kRollCallSeconds);
       take_answer(answers)) {
    if (called + 1 == answers.size() || (answers[called] == kSilent && since_call.seconds() < kLastCallSeconds))
      continue;
    static const int kCall = 1;
    if (answers[++called] != kSilent) continue;
    send({.news = ClusterNews{.called_rank = static_cast<int>(called)}});
    MPI_Isend(&kCall, 1, MPI_INT, static_cast<int>(called), kCallTag, state.roll_call, &calls[called]);
    since_call.lap();
  }
  const int sought = std::ranges::count(answers, kSilent) > 0 ? kSilent : 1;
  std::vector<int> lost;
  for (int rank = 0; rank < state.size; ++rank) {
    if (answers[static_cast<size_t>(rank)] == sought) lost.push_back(rank);
  }
  return std::ssize(lost) == state.size ? std::vector<int>() : lost;
}

/// Lingers, because mpirun ends every rank as soon as one has gone.
void answer_the_roll(int answer) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Issend(&answer, 1, MPI_INT, 0, 0, state.roll_call, &request);
  int heard = 0;
  for (const Stopwatch watch; watch.seconds() < 2 * kRollCallSeconds; usleep(1000))
    MPI_Test(&request, &heard, MPI_STATUS_IGNORE);
  if (heard == 0 && state.rank == 1) reports::write_all(STDERR_FILENO, "gpubench: rank0 does not answer.\n");
}

/// It runs on top of a call that will never return: from Open MPI's progress loop if the rank is there, and otherwise
/// from a signal handler. MPI promises neither, but a thread for it would need MPI_THREAD_MULTIPLE, which slows what is
/// measured. It is the process's last act, and another process writes the report whether or not it works.
[[noreturn]] void give_up(bool can_receive = true) {
  giving_up = 1;
  const int answer = terminated == 0 && overdue != 0 && in_own_work != 0 ? 1 : 0;
  if (state.rank == 0) {
    send({.news = ClusterNews{.lost_ranks = can_receive ? call_the_roll(answer)
                                                        : std::vector{state.size == 2 ? 1 : kUnknownRank}}});
    usleep(static_cast<useconds_t>(kRollCallSeconds * 1e6));
  } else {
    answer_the_roll(answer);
  }
  _exit(static_cast<int>(reports::Exit::fault));
}

/// The time for which the job was suspended counts against no deadline.
void on_resume(int /*signal*/) {
  if (terminated != 0 || giving_up != 0 || overdue != 0) return;
  state.since_begin.lap();
  wake_in(state.silence);
  state.since_resume.emplace();
}

/// A timer is heard late only by a process that stood still. Its SIGCONT may go to another thread, and come after.
bool has_overslept() {
  return terminated == 0 && overdue == 0 && state.since_begin.seconds() > state.due + kLateSeconds;
}

/// The alarm of the old timer may then still be on its way.
bool was_just_resumed() {
  return terminated == 0 && overdue == 0 && state.since_resume && state.since_resume->seconds() < kLateSeconds;
}

void on_signal(int number) {
  if (number != SIGALRM) {
    // A rank that still makes progress gives up at its next step, outside MPI.
    if (terminated == 0 && giving_up == 0) wake_in(kGraceSeconds);
    terminated = 1;
  } else if (gettid() != getpid()) {
    tgkill(getpid(), getpid(), SIGALRM);
  } else if (has_overslept() || was_just_resumed()) {
    on_resume(SIGCONT);
  } else if (overdue == 0) {
    overdue = 1;
    wake_in(kLastCallSeconds);
  } else if (giving_up == 0) {
    give_up();
  }
}

/// A signal may land inside Open MPI's event loop, which then receives nothing more. This runs outside it.
int on_progress() {
  if ((overdue != 0 || state.called != 0) && giving_up == 0) give_up();
  return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
void on_error(MPI_Comm* /*communicator*/, int* code, ...) {
  if (giving_up != 0) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(*code, text.data(), &length);
  reports::write_all(STDERR_FILENO, "gpubench: rank" + std::to_string(state.rank) + ": " + text.data() + '\n');
  give_up();
}

}  // namespace

void start_watchdog(const Job& job) {
  state.job = job;
  state.silence = starting_deadline(job);
  MPI_Comm_rank(MPI_COMM_WORLD, &state.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &state.size);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(on_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Comm_dup(MPI_COMM_WORLD, &state.roll_call);
  // Connections are made now, while that is safe.
  int nothing = 0;
  if (state.rank != 0) MPI_Ssend(&nothing, 1, MPI_INT, 0, 1, state.roll_call);
  for (int rank = 1; state.rank == 0 && rank < state.size; ++rank)
    MPI_Recv(&nothing, 1, MPI_INT, rank, 1, state.roll_call, MPI_STATUS_IGNORE);
  if (state.rank != 0) MPI_Irecv(&state.called, 1, MPI_INT, 0, kCallTag, state.roll_call, &state.awaited_call);
  if (auto* add_hook = reinterpret_cast<int (*)(int (*)())>(dlsym(RTLD_DEFAULT, "opal_progress_register_lp")))
    add_hook(on_progress);
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGALRM, SIGTERM, SIGINT}) sigaction(number, &action, nullptr);
  action.sa_handler = on_resume;
  sigaction(SIGCONT, &action, nullptr);
  note_progress();
}

void stop_watchdog() {
  giving_up = 1;
  if (state.awaited_call != MPI_REQUEST_NULL) {
    MPI_Cancel(&state.awaited_call);
    MPI_Request_free(&state.awaited_call);
  }
  wake_in(0);
  for (const int number : {SIGALRM, SIGTERM, SIGINT}) std::signal(number, SIG_DFL);
}

void begin_benchmark() {
  state.silence = running_deadline(state.job);
  state.bound = state.job.cluster.timeout.value_or(INFINITY);
  state.since_begin.lap();
  note_progress();
}

void begin_open_ended_work() {
  state.bound = INFINITY;
  note_progress();
}

void note_progress() {
  if (has_overslept()) on_resume(SIGCONT);
  const double left = std::min(state.silence, state.bound - state.since_begin.seconds());
  if (terminated != 0 || overdue != 0 || state.called != 0 || left <= 0) give_up();
  wake_in(left + 1e-3);
  heartbeat();
}

OwnWork::OwnWork() { in_own_work = in_own_work + 1; }
OwnWork::~OwnWork() { in_own_work = in_own_work - 1; }

}  // namespace bench::cluster

/// Takes the place of the call by which Open MPI 4 ends a rank whose peer has hung up, so that it is not taken for dead
/// too.
extern "C" [[noreturn]] void ompi_rte_abort(int status, const char* /*format*/, ...) {
  using namespace bench::cluster;
  if (state.size > 0 && giving_up == 0) give_up(/*can_receive=*/false);
  _exit(status);
}
