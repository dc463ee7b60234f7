#pragma once

#include <functional>
#include <optional>
#include <string>

#include "bench/worker/job.h"

namespace bench {

/// As mpirun or srun says in the environment, before MPI starts. One rank if there is no launcher.
struct Launch {
  int rank = 0;
  int ranks = 1;
};
Launch launch_of_this_process();

/// Becomes the MPI worker, for every rank but the first. Throws if it cannot.
[[noreturn]] void become_rank(const Job& job);

/// The run cannot start here, through no fault of the command.
class CannotRun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs rank 0 as a child, so that the results outlive whatever becomes of MPI. `save` gets the report so far now and
/// then. Throws InputError and CannotRun.
reports::Report run_cluster(const Job& job, const std::optional<std::string>& label,
                            const std::function<void(const reports::Report&)>& save);

}  // namespace bench
