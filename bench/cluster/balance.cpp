// Load balance: each rank's GEMM throughput, and the time that the same work takes when it is split evenly and in
// proportion to that throughput.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/cluster/benchmarks.h"
#include "bench/cluster/cluster_plan.h"
#include "bench/cluster/watchdog.h"
#include "bench/system/stopwatch.h"
#include "bench/worker/worker.h"

namespace bench::cluster {
namespace {

constexpr int kBalanceSamples = 7;
// Enough GEMMs to hide the cost of synchronizing with the GPU after them.
constexpr int64_t kGemmsPerBatch = 4;
// With fewer, a split into whole GEMMs could be off by more than a few percent.
constexpr double kMinGemmsPerRank = 40;

void run_gemms(Backend& backend, int64_t count) {
  const LocalWork local;
  for (int64_t i = 0; i < count; ++i) backend.run_gemm();
  backend.wait();
}

/// In FLOP/s. All ranks work for the same time, so that none has the machine to itself.
std::vector<double> sample_own_throughput(Backend& backend, double seconds) {
  std::vector<double> samples;
  for (int sample = 0; sample < kBalanceSamples; ++sample) {
    note_progress();
    MPI_Barrier(MPI_COMM_WORLD);
    const Stopwatch watch;
    double gemms = 0;
    while (watch.seconds() < seconds) {
      run_gemms(backend, kGemmsPerBatch);
      gemms += kGemmsPerBatch;
    }
    samples.push_back(gemms * backend.flop_per_gemm() / watch.seconds());
  }
  return samples;
}

/// In GEMMs per second, by rank.
std::vector<double> measure_speeds(const Context& context, double seconds) {
  const std::vector<double> own = sample_own_throughput(context.backend, seconds);
  const std::vector<std::string> problems = World::gather_text(context.backend.check_gemm());
  std::vector<double> all(own.size() * static_cast<size_t>(context.world.size));
  MPI_Allgather(own.data(), kBalanceSamples, MPI_DOUBLE, all.data(), kBalanceSamples, MPI_DOUBLE, MPI_COMM_WORLD);
  const char* dtype = context.transport == Transport::host ? "fp32" : "fp16";
  std::vector<double> speeds;
  for (auto first = all.begin(); first != all.end(); first += kBalanceSamples) {
    const size_t rank = speeds.size();
    const std::vector<double> samples(first, first + kBalanceSamples);
    const reports::Result name{.benchmark = "rank_speed",
                               .device = rank_id(static_cast<int>(rank)),
                               .params = {{"dtype", dtype}},
                               .unit = "FLOP/s"};
    if (context.world.rank == 0) send({.result = with_samples(name, samples, problems[rank])});
    speeds.push_back(reports::median(samples) / context.backend.flop_per_gemm());
  }
  return speeds;
}

/// The work of all ranks together, and the time that it would take if none of them had to wait.
struct Workload {
  double flop = 0;
  double ideal_seconds = 0;
};

void measure_split(const Context& context, const Workload& workload, const char* method, int64_t own_gemms) {
  begin_benchmark();
  const reports::Result name = context.make_case("balance", {{"method", method}}, "FLOP/s");
  send({.plan = {name}});
  std::vector<double> rates;
  for (int sample = 0; sample < kBalanceSamples; ++sample) {
    note_progress();
    MPI_Barrier(MPI_COMM_WORLD);
    const Stopwatch watch;
    run_gemms(context.backend, own_gemms);
    rates.push_back(workload.flop / max_over_ranks(watch.seconds()));
  }
  std::string problem;
  if (own_gemms > 0) problem = context.backend.check_gemm();
  reports::Result result = with_samples(name, rates, context.world.first_problem(problem));
  if (result.value) {
    const double seconds = workload.flop / *result.value;
    result.details = {{"seconds", rounded(seconds)},
                      {"ideal_s", rounded(workload.ideal_seconds)},
                      {"over_ideal", rounded(seconds / workload.ideal_seconds - 1)}};
  }
  send({.result = result});
}

}  // namespace

void measure_balance(const Context& context) {
  const World& world = context.world;
  const double seconds = by_mode(context.mode, 0.1, 0.3, 1.5);
  begin_benchmark();
  const std::vector<double> speeds = measure_speeds(context, seconds);
  const double total_speed = std::accumulate(speeds.begin(), speeds.end(), 0.0);
  const double gemms_per_rank = std::max(std::ceil(std::ranges::min(speeds) * seconds * 2), kMinGemmsPerRank);
  const double total_gemms = gemms_per_rank * world.size;
  const Workload workload{.flop = total_gemms * context.backend.flop_per_gemm(),
                          .ideal_seconds = total_gemms / total_speed};
  const int64_t even_share = std::llround(gemms_per_rank);
  const std::vector<int64_t> shares = proportional_split(even_share * world.size, speeds);
  measure_split(context, workload, "even", even_share);
  measure_split(context, workload, "proportional", shares.at(static_cast<size_t>(world.rank)));
}

}  // namespace bench::cluster
