#include "bench/worker/sampler.h"

#include <benchmark/benchmark.h>

#include <cmath>
#include <stdexcept>

#include "bench/system/stopwatch.h"
#include "reports/support/statistics.h"

namespace bench {
namespace {

constexpr size_t kMinSamples = 3;
constexpr size_t kMaxSamples = 200;

struct Run {
  int64_t steps = 0;
  double rate = 0;
};

class RunCollector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    const Run& run = runs.front();
    last = {static_cast<int64_t>(run.iterations), run.counters.at("work").value / run.real_accumulated_time};
  }
  bench::Run last;
};

void run_loop(benchmark::State& state, const Step* step) {
  double work = 0;
  while (state.KeepRunning()) {
    const Timed timed = (*step)();
    state.SetIterationTime(timed.seconds);
    work += timed.work;
  }
  state.counters["work"] = work;
}

/// Runs `steps` steps, or if that is zero, as many as it takes to fill `seconds`.
Run run_steps(const Step& step, int64_t steps, double seconds) {
  benchmark::ClearRegisteredBenchmarks();
  auto* registered = benchmark::RegisterBenchmark("step", run_loop, &step)->UseManualTime();
  if (steps > 0) {
    registered->Iterations(steps);
  } else {
    registered->MinTime(seconds);
  }
  RunCollector collector;
  benchmark::RunSpecifiedBenchmarks(&collector);
  if (!std::isfinite(collector.last.rate) || collector.last.rate <= 0)
    throw std::runtime_error("the timer gave no usable time");
  return collector.last;
}

bool has_converged(const std::vector<double>& samples, double tolerance) {
  const auto interval = reports::median_interval(samples);
  const double centre = reports::median(samples);
  return interval && interval->high <= centre * (1 + tolerance) && interval->low >= centre * (1 - tolerance);
}

}  // namespace

Sampling sampling_for(Mode mode, double stretch) {
  const auto defaults =
      by_mode<Sampling>(mode, {0.01, 0.008, 0.08, 0.02}, {0.04, 0.015, 0.2, 0.01}, {0.5, 0.1, 2, 0.005});
  return {defaults.warm_up * stretch, defaults.sample * stretch, defaults.budget * stretch, defaults.tolerance};
}

std::vector<double> sample_rates(const Sampling& sampling, const Step& step,
                                 const std::function<void()>& before_samples) {
  Stopwatch watch;
  const int64_t steps_per_sample = run_steps(step, 0, sampling.sample).steps;
  while (watch.seconds() < sampling.warm_up) step();
  if (before_samples) before_samples();
  watch.lap();
  std::vector<double> samples;
  while (samples.size() < kMaxSamples) {
    samples.push_back(run_steps(step, steps_per_sample, 0).rate);
    const double spent = watch.seconds() / sampling.budget;
    if (samples.size() >= reports::kSamplesForInterval && (spent >= 1 || has_converged(samples, sampling.tolerance)))
      break;
    // Very slow steps settle for a wider interval.
    if (samples.size() >= kMinSamples && spent >= 2) break;
  }
  return samples;
}

}  // namespace bench
