#pragma once

#include <mpi.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/worker/job.h"

namespace bench::cluster {

/// Whether the machine or the user's command keeps a run from starting. It decides the exit status.
enum class Cause { machine, bad_usage };

/// Thrown on every rank at once when the run cannot start.
class StartupError : public std::runtime_error {
 public:
  explicit StartupError(const std::string& message, Cause why = Cause::machine)
      : std::runtime_error(message), cause(why) {}
  Cause cause;
};

/// The ranks and their nodes. The constructor and the functions that communicate are collective calls.
struct World {
  World();

  /// Every rank's text, by rank.
  static std::vector<std::string> allgather_text(const std::string& own, MPI_Comm communicator = MPI_COMM_WORLD);
  /// The same on rank 0, and empty on the others.
  static std::vector<std::string> gather_text(const std::string& own);
  /// The problem of the lowest rank that has one, as in "rank3: ...". Empty if every rank passes "".
  std::string first_problem(const std::string& own_problem) const;
  /// Throws StartupError on all ranks if any of them has a problem.
  void throw_if_any(const std::string& own_problem, Cause cause = Cause::machine) const;

  int node_of(int some_rank) const { return node_of_rank[static_cast<size_t>(some_rank)]; }

  int rank = 0;
  int size = 1;
  /// The ranks on this node.
  MPI_Comm local = MPI_COMM_NULL;
  int local_rank = 0;
  int local_size = 1;
  int nodes = 1;
  std::vector<int> node_of_rank;
};

std::string rank_id(int rank);

/// Undoes the launcher's binding of this thread, as far as its cgroup allows.
void allow_all_cpus();

double max_over_ranks(double own, MPI_Comm communicator = MPI_COMM_WORLD);
double min_over_ranks(double own);

/// Samples of the seconds that one repeat takes on the slowest rank. `repeat(n)` does n of them, and waits for the
/// last. The ranks agree on n, because ranks that calibrate on their own deadlock.
std::vector<double> time_on_all_ranks(const std::function<void(int)>& repeat, double sample_seconds,
                                      MPI_Comm communicator = MPI_COMM_WORLD);

/// Fills in a result from its samples, or marks it as failed if there is a problem.
reports::Result with_samples(reports::Result result, const std::vector<double>& samples, const std::string& problem);

}  // namespace bench::cluster
