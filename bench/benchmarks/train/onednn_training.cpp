#include <omp.h>
#include <sys/resource.h>

#include "bench/benchmarks/train/checks.h"
#include "bench/benchmarks/train/onednn_engine.h"
#include "bench/benchmarks/train/training.h"
#include "bench/system/limits.h"
#include "bench/system/topology.h"
#include "kernels/common/errors.h"

namespace bench::train {
namespace {

// Covers rounding, and the few ReLUs that rounding flips.
constexpr double kTolerance = 0.02;

std::unique_ptr<Engine> engine_for(const std::string& precision) {
  if (precision != "fp32") throw kernels::Unavailable("the CPU trains in fp32 only");
  return make_onednn_engine();
}

std::string check(const std::string& precision) {
  std::string problem = check_against_reference(*engine_for(precision), kTolerance);
  if (!problem.empty()) return problem;
  return check_finite_differences(*engine_for(precision));
}

}  // namespace

void train_on_cpu(const Job& job) {
  const Topology topology;
  const std::vector<unsigned> cores = topology.usable_cores();
  require_threads(cores.size());
  omp_set_num_threads(static_cast<int>(cores.size()));
#pragma omp parallel
  topology.pin_this_thread(cores.at(static_cast<size_t>(omp_get_thread_num())));
  const auto measure_on_cpu = [&](const Sampling& sampling, const Step& step) {
    Measurement measurement = measure(sampling, step);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    measurement.details = {{"library", onednn_version()},
                           {"threads", std::ssize(cores)},
                           {"peak_memory_bytes", int64_t{usage.ru_maxrss} * 1024}};
    return measurement;
  };
  const int batch = runs_main_cases_only(job.settings) ? 8 : 16;
  run_training(job, {.precisions = {"fp32"},
                     .batch = batch,
                     .make_engine = engine_for,
                     .check = check,
                     .overhead_bytes = [](const Network& network) { return network.largest_tensor() * sizeof(float); },
                     .free_bytes = [] { return static_cast<size_t>(available_memory()) / 10 * 8; },
                     .measure = measure_on_cpu});
}

}  // namespace bench::train
