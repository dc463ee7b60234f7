#pragma once

#include <csignal>

// The liveness check with which an aborted run ends. Each rank reports to rank 0, which tells gpubench who did not.
namespace bench::cluster {

/// Connects every rank to rank 0 now, because that is no longer safe once a rank has failed. Every rank must call it.
void prepare_liveness_check(int rank, int size);
/// For a run that ends normally.
void cancel_liveness_check();

/// Whether rank 0 has started a check and asks this rank to reply.
bool was_pinged();

/// The state of the rank that aborts.
struct AbortState {
  bool stuck_in_local_work = false;
  /// False once Open MPI has lost a connection, after which it receives nothing more.
  bool can_receive = true;
  /// Nonzero after SIGTERM, which may also come during the check, and shortens it.
  const volatile std::sig_atomic_t* terminated = nullptr;
};

/// Takes a few seconds. The process must exit afterwards.
void run_liveness_check(const AbortState& own);

}  // namespace bench::cluster
