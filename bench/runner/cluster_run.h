#pragma once

#include <functional>
#include <optional>
#include <string>

#include "bench/runner/standby_process.h"
#include "bench/worker/job.h"

namespace bench {

/// This process's rank and the number of ranks, from the environment that mpirun or srun sets. One rank without them.
struct Launch {
  int rank = 0;
  int ranks = 1;
};
Launch launch_of_this_process();

/// Replaces this process with the MPI worker, for every rank but the first. Throws if it cannot.
[[noreturn]] void exec_mpi_worker(const Job& job);

/// The run cannot start here, through no fault of the command.
class CannotRun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ClusterOutput {
  /// Gets the report so far, up to once a second.
  std::function<void(const reports::Report&)> checkpoint;
  /// Gets the judged report, in the standby copy, if this process is killed.
  std::function<void(const reports::Report&)> on_kill;
  /// The caller keeps it until the final report is written.
  StandbyProcess& standby;
};

/// Runs rank 0 as a child, so that the results survive a crash or a hang of MPI. Throws InputError and CannotRun.
reports::Report run_cluster(const Job& job, const std::optional<std::string>& label, const ClusterOutput& output);

}  // namespace bench
