#pragma once

#include <mpi.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/worker/job.h"

namespace bench::cluster {

/// Thrown on every rank at once when the run cannot start.
class Refusal : public std::runtime_error {
 public:
  Refusal(const std::string& message, bool is_bad_usage) : std::runtime_error(message), bad_usage(is_bad_usage) {}
  bool bad_usage;
};

/// The ranks and their nodes. Every rank must make each call that takes others in.
struct World {
  World();

  /// By rank.
  static std::vector<std::string> all_texts(const std::string& own, MPI_Comm among = MPI_COMM_WORLD);
  /// By rank on rank 0, and empty elsewhere.
  static std::vector<std::string> texts_at_root(const std::string& own);
  /// The problem of the lowest rank that has one, as in "rank3: ...". Empty if none has.
  std::string first_problem(const std::string& own) const;
  /// Throws Refusal if any rank has a problem.
  void require_none(const std::string& own, bool bad_usage) const;

  int rank = 0;
  int size = 1;
  MPI_Comm local = MPI_COMM_NULL;
  int local_rank = 0;
  int local_size = 1;
  int nodes = 1;
  std::vector<int> node_of_rank;
};

std::string rank_id(int rank);

/// Undoes the launcher's binding of this thread, as far as its cgroup allows.
void allow_all_cpus();

double largest(double own, MPI_Comm among = MPI_COMM_WORLD);

/// Samples of the seconds that one repeat takes on the slowest rank. `repeat(n)` does n of them, and waits for the
/// last. The ranks agree on n, because ranks that calibrate on their own deadlock.
std::vector<double> time_together(const std::function<void(int)>& repeat, double sample_seconds,
                                  MPI_Comm among = MPI_COMM_WORLD);

/// Gives a result its verified samples, or else the problem with its data.
reports::Result with_samples(reports::Result result, const std::vector<double>& samples, const std::string& problem);

}  // namespace bench::cluster
