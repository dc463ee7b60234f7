// Each rank's speed, and what an even and a proportional split of the same work then take.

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

constexpr int kSamples = 7;
// Enough products to hide the wait for a card after them.
constexpr int64_t kBatch = 4;
// With fewer, whole products could not be split within a few percent.
constexpr double kMinProductsEach = 40;

void work(Backend& backend, int64_t products) {
  const OwnWork own;
  for (int64_t i = 0; i < products; ++i) backend.multiply();
  backend.wait();
}

/// All ranks work for the same time, so that none has the machine to itself.
std::vector<double> own_speeds(Backend& backend, double seconds) {
  std::vector<double> samples;
  for (int sample = 0; sample < kSamples; ++sample) {
    note_progress();
    MPI_Barrier(MPI_COMM_WORLD);
    const Stopwatch watch;
    double products = 0;
    while (watch.seconds() < seconds) {
      work(backend, kBatch);
      products += kBatch;
    }
    samples.push_back(products * backend.product_flop() / watch.seconds());
  }
  return samples;
}

/// In products a second, by rank.
std::vector<double> measure_speeds(const Context& context, double seconds) {
  const std::vector<double> own = own_speeds(context.backend, seconds);
  const std::vector<std::string> problems = World::texts_at_root(context.backend.check_product());
  std::vector<double> all(own.size() * static_cast<size_t>(context.world.size));
  MPI_Allgather(own.data(), kSamples, MPI_DOUBLE, all.data(), kSamples, MPI_DOUBLE, MPI_COMM_WORLD);
  std::vector<double> speeds;
  for (auto first = all.begin(); first != all.end(); first += kSamples) {
    const std::vector<double> samples(first, first + kSamples);
    const reports::Result name{.benchmark = "rank_speed",
                               .device = rank_id(static_cast<int>(speeds.size())),
                               .params = {{"dtype", context.transport == Transport::host ? "fp32" : "fp16"}},
                               .unit = "FLOP/s"};
    if (!problems.empty()) send({.result = with_samples(name, samples, problems[speeds.size()])});
    speeds.push_back(reports::median(samples) / context.backend.product_flop());
  }
  return speeds;
}

}  // namespace

void measure_balance(const Context& context) {
  const World& world = context.world;
  const double seconds = by_mode(context.mode, 0.1, 0.3, 1.5);
  begin_benchmark();
  const std::vector<double> speeds = measure_speeds(context, seconds);
  const double together = std::accumulate(speeds.begin(), speeds.end(), 0.0);
  const double each = std::max(std::ceil(std::ranges::min(speeds) * seconds * 2), kMinProductsEach);
  const double ideal = each * world.size / together;
  const int64_t own_share =
      proportional_split(std::llround(each) * world.size, speeds).at(static_cast<size_t>(world.rank));
  for (const bool even : {true, false}) {
    begin_benchmark();
    const reports::Result name = context.case_named("balance", {{"method", even ? "even" : "proportional"}}, "FLOP/s");
    send({.plan = {name}});
    const int64_t products = even ? std::llround(each) : own_share;
    std::vector<double> rates;
    for (int sample = 0; sample < kSamples; ++sample) {
      note_progress();
      MPI_Barrier(MPI_COMM_WORLD);
      const Stopwatch watch;
      work(context.backend, products);
      rates.push_back(each * world.size * context.backend.product_flop() / largest(watch.seconds()));
    }
    reports::Result result =
        with_samples(name, rates, world.first_problem(products > 0 ? context.backend.check_product() : ""));
    if (result.value) {
      const double taken = each * world.size * context.backend.product_flop() / *result.value;
      result.details = {
          {"seconds", rounded(taken)}, {"ideal_s", rounded(ideal)}, {"over_ideal", rounded(taken / ideal - 1)}};
    }
    send({.result = result});
  }
}

}  // namespace bench::cluster
