#include "bench/cluster/liveness.h"

#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "bench/system/stopwatch.h"
#include "bench/worker/worker.h"
#include "reports/support/files.h"

namespace bench::cluster {
namespace {

constexpr double kCheckSeconds = 2;
// mpirun sends SIGKILL one second after SIGTERM, and the report must be written by then.
constexpr double kCheckSecondsAfterSigterm = 0.35;
// How long rank 0 waits for a reply before it pings the next rank.
constexpr double kPingIntervalSeconds = 0.05;

constexpr int kReplyTag = 0;
constexpr int kConnectTag = 1;
constexpr int kPingTag = 2;

// What a rank replies.
constexpr int kNoReply = -1;
constexpr int kAlive = 0;
constexpr int kStuckInLocalWork = 1;

struct State {
  /// A duplicate of MPI_COMM_WORLD, so that these messages never match a benchmark's.
  MPI_Comm communicator = MPI_COMM_NULL;
  int rank = 0;
  int size = 0;
  /// Receives rank 0's ping into `pinged`, whenever MPI makes progress.
  MPI_Request ping_request = MPI_REQUEST_NULL;
  int pinged = 0;
};
State state;

/// Rank 0's side of the liveness check.
class LivenessCheck {
 public:
  LivenessCheck(int own_reply, const volatile std::sig_atomic_t* terminated)
      : terminated_(terminated), replies_(static_cast<size_t>(state.size), kNoReply), pings_(replies_.size()) {
    replies_.front() = own_reply;
  }

  /// The ranks that do not reply, or else those that are stuck in local work. Empty if that is true of all ranks.
  std::vector<int> find_lost_ranks() {
    const Stopwatch watch;
    while (is_reply_missing() && watch.seconds() < time_limit()) {
      ping_next_rank();
      receive_reply();
    }
    const int reply_of_lost = is_reply_missing() ? kNoReply : kStuckInLocalWork;
    std::vector<int> lost;
    for (int rank = 0; rank < state.size; ++rank) {
      if (replies_[static_cast<size_t>(rank)] == reply_of_lost) lost.push_back(rank);
    }
    if (std::ssize(lost) == state.size) lost.clear();
    return lost;
  }

 private:
  double time_limit() const { return *terminated_ != 0 ? kCheckSecondsAfterSigterm : kCheckSeconds; }
  bool is_reply_missing() const { return std::ranges::count(replies_, kNoReply) > 0; }

  /// The launcher's signal reaches other nodes too late, so their ranks are pinged. One at a time, because a ping to a
  /// dead rank may end or block this process, and gpubench must then know which rank it was.
  void ping_next_rank() {
    const bool all_pinged = last_pinged_ + 1 == replies_.size();
    const bool awaits_reply = replies_[last_pinged_] == kNoReply && since_ping_.seconds() < kPingIntervalSeconds;
    if (all_pinged || awaits_reply) return;
    ++last_pinged_;
    if (replies_[last_pinged_] != kNoReply) return;
    static const int kPing = 1;
    const auto rank = static_cast<int>(last_pinged_);
    send({.cluster_update = ClusterUpdate{.contacted_rank = rank}});
    MPI_Isend(&kPing, 1, MPI_INT, rank, kPingTag, state.communicator, &pings_[last_pinged_]);
    since_ping_.lap();
  }

  void receive_reply() {
    int arrived = 0;
    MPI_Status status{};
    MPI_Iprobe(MPI_ANY_SOURCE, kReplyTag, state.communicator, &arrived, &status);
    if (arrived == 0) return;
    int& reply = replies_.at(static_cast<size_t>(status.MPI_SOURCE));
    MPI_Recv(&reply, 1, MPI_INT, status.MPI_SOURCE, kReplyTag, state.communicator, MPI_STATUS_IGNORE);
  }

  const volatile std::sig_atomic_t* terminated_;
  std::vector<int> replies_;
  std::vector<MPI_Request> pings_;
  size_t last_pinged_ = 0;
  Stopwatch since_ping_;
};

/// The other ranks' side. It stays alive for the whole check, because mpirun ends every rank as soon as one has exited.
void reply_to_rank0(int reply) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Issend(&reply, 1, MPI_INT, 0, kReplyTag, state.communicator, &request);
  int received = 0;
  for (const Stopwatch watch; watch.seconds() < 2 * kCheckSeconds; usleep(1000))
    MPI_Test(&request, &received, MPI_STATUS_IGNORE);
  if (received == 0 && state.rank == 1) reports::write_all(STDERR_FILENO, "gpubench: rank0 does not answer.\n");
}

std::vector<int> lost_ranks(const AbortState& own, int own_reply) {
  if (own.can_receive) return LivenessCheck(own_reply, own.terminated).find_lost_ranks();
  // Some peer has hung up. With two ranks it can only be the other one.
  if (state.size == 2) return {1};
  return {kUnknownRank};
}

}  // namespace

void prepare_liveness_check(int rank, int size) {
  state.rank = rank;
  state.size = size;
  MPI_Comm_dup(MPI_COMM_WORLD, &state.communicator);
  int unused = 0;
  if (rank == 0) {
    for (int peer = 1; peer < size; ++peer)
      MPI_Recv(&unused, 1, MPI_INT, peer, kConnectTag, state.communicator, MPI_STATUS_IGNORE);
  } else {
    MPI_Ssend(&unused, 1, MPI_INT, 0, kConnectTag, state.communicator);
    MPI_Irecv(&state.pinged, 1, MPI_INT, 0, kPingTag, state.communicator, &state.ping_request);
  }
}

void cancel_liveness_check() {
  if (state.ping_request == MPI_REQUEST_NULL) return;
  MPI_Cancel(&state.ping_request);
  MPI_Request_free(&state.ping_request);
}

bool was_pinged() { return state.pinged != 0; }

void run_liveness_check(const AbortState& own) {
  const int reply = own.stuck_in_local_work ? kStuckInLocalWork : kAlive;
  if (state.rank != 0) return reply_to_rank0(reply);
  send({.cluster_update = ClusterUpdate{.lost_ranks = lost_ranks(own, reply)}});
  usleep(static_cast<useconds_t>(kCheckSeconds * 1e6));
}

}  // namespace bench::cluster
