#pragma once

#include "bench/worker/job.h"

// Ends the run when a rank dies or stalls, and finds out which one did. A rank that goes too long without progress, or
// that gets SIGTERM, aborts. That starts a liveness check: each rank reports to rank 0, which names those that do not.
namespace bench::cluster {

/// Every rank must call it, once MPI has started.
void start_watchdog(const Job& job);
void stop_watchdog();

/// Switches to the running deadline, and restarts the clock of --timeout.
void begin_benchmark();
/// Turns --timeout off, for work that has deadlines of its own.
void begin_open_ended_work();

/// Resets the timer, or aborts if the run is to end.
void note_progress();

/// Marks a scope in which this rank waits for no other, so that a stall there is its own fault.
class LocalWork {
 public:
  LocalWork();
  LocalWork(const LocalWork&) = delete;
  LocalWork& operator=(const LocalWork&) = delete;
  ~LocalWork();
};

}  // namespace bench::cluster
