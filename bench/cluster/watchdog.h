#pragma once

#include "bench/worker/job.h"

// Ends the run when a rank dies or stalls, and finds out which. A rank that goes too long without progress, or that
// gets SIGTERM, gives up: it tells rank 0 that it is still there, and rank 0 names those that do not.
namespace bench::cluster {

/// Every rank must call it, once MPI has started.
void start_watchdog(const Job& job);
void stop_watchdog();

/// From here on the running deadline holds, and --timeout counts anew.
void begin_benchmark();
/// For work that has deadlines of its own.
void begin_open_ended_work();

void note_progress();

/// While it lives, this rank waits for no other, so a stall is its own.
class OwnWork {
 public:
  OwnWork();
  OwnWork(const OwnWork&) = delete;
  OwnWork& operator=(const OwnWork&) = delete;
  ~OwnWork();
};

}  // namespace bench::cluster
