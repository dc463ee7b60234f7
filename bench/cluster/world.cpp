#include "bench/cluster/world.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "bench/cluster/watchdog.h"
#include "bench/system/stopwatch.h"
#include "bench/worker/worker.h"

namespace bench::cluster {
namespace {

// The smallest odd number of samples whose range holds the true median with over 95% confidence.
constexpr int kSamples = 7;

enum class Receivers { root, all };

std::vector<std::string> gather_strings(const std::string& own, MPI_Comm communicator, Receivers receivers) {
  int size = 0;
  int rank = 0;
  MPI_Comm_size(communicator, &size);
  MPI_Comm_rank(communicator, &rank);
  const auto length = static_cast<int>(own.size());
  std::vector<int> lengths(static_cast<size_t>(size));
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, communicator);
  std::vector<int> starts(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  const bool receives = receivers == Receivers::all || rank == 0;
  std::string all;
  if (receives) all.resize(static_cast<size_t>(starts.back()) + static_cast<size_t>(lengths.back()));
  if (receivers == Receivers::all) {
    MPI_Allgatherv(own.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR, communicator);
  } else {
    MPI_Gatherv(own.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR, 0, communicator);
  }
  if (!receives) return {};
  std::vector<std::string> texts;
  texts.reserve(lengths.size());
  for (size_t i = 0; i < lengths.size(); ++i)
    texts.push_back(all.substr(static_cast<size_t>(starts[i]), static_cast<size_t>(lengths[i])));
  return texts;
}

}  // namespace

World::World() {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &local);
  MPI_Comm_rank(local, &local_rank);
  MPI_Comm_size(local, &local_size);
  int first_here = rank;
  MPI_Bcast(&first_here, 1, MPI_INT, 0, local);
  node_of_rank.resize(static_cast<size_t>(size));
  MPI_Allgather(&first_here, 1, MPI_INT, node_of_rank.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::map<int, int> numbers;
  for (int& node : node_of_rank) node = numbers.try_emplace(node, static_cast<int>(numbers.size())).first->second;
  nodes = static_cast<int>(numbers.size());
}

std::vector<std::string> World::allgather_text(const std::string& own, MPI_Comm communicator) {
  return gather_strings(own, communicator, Receivers::all);
}

std::vector<std::string> World::gather_text(const std::string& own) {
  return gather_strings(own, MPI_COMM_WORLD, Receivers::root);
}

std::string World::first_problem(const std::string& own_problem) const {
  const int own_vote = own_problem.empty() ? size : rank;
  const auto first = static_cast<int>(min_over_ranks(own_vote));
  if (first == size) return "";
  // Only one rank's text is needed, so the others send none.
  std::string text;
  if (first == rank) text = own_problem;
  return rank_id(first) + ": " + allgather_text(text).at(static_cast<size_t>(first));
}

void World::throw_if_any(const std::string& own_problem, Cause cause) const {
  if (const std::string problem = first_problem(own_problem); !problem.empty()) throw StartupError(problem, cause);
}

std::string rank_id(int rank) { return "rank" + std::to_string(rank); }

void allow_all_cpus() {
  cpu_set_t all;
  CPU_ZERO(&all);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) CPU_SET(cpu, &all);
  sched_setaffinity(0, sizeof all, &all);
}

double max_over_ranks(double own, MPI_Comm communicator) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, communicator);
  return own;
}

double min_over_ranks(double own) { return -max_over_ranks(-own); }

std::vector<double> time_on_all_ranks(const std::function<void(int)>& repeat, double sample_seconds,
                                      MPI_Comm communicator) {
  const auto time_of = [&](int repeats) {
    note_progress();
    MPI_Barrier(communicator);
    const Stopwatch watch;
    repeat(repeats);
    return max_over_ranks(watch.seconds(), communicator);
  };
  // A warm-up, because the first call opens the connections.
  time_of(1);
  int repeats = 1;
  double seconds = time_of(repeats);
  while (seconds < sample_seconds / 2) {
    repeats = static_cast<int>(std::ceil(repeats * std::min(sample_seconds / seconds, 20.0)));
    seconds = time_of(repeats);
  }
  std::vector<double> samples{seconds / repeats};
  // A very slow case gets fewer samples, and so a wider confidence interval.
  double spent = seconds;
  while (samples.size() < kSamples && (samples.size() < 3 || spent < 200 * sample_seconds)) {
    seconds = time_of(repeats);
    spent += seconds;
    samples.push_back(seconds / repeats);
  }
  return samples;
}

reports::Result with_samples(reports::Result result, const std::vector<double>& samples, const std::string& problem) {
  result.verified = problem.empty();
  if (!problem.empty()) {
    result.status = reports::Status::failed;
    result.reason = problem;
    return result;
  }
  for (const double sample : samples) result.samples.push_back(rounded(sample));
  result.value = reports::median(result.samples);
  result.interval = reports::median_interval(result.samples);
  return result;
}

}  // namespace bench::cluster
