#include "bench/cuda/card.h"
#include "bench/cuda/counter.h"
#include "bench/worker/worker.h"
#include "kernels/cuda/launch.h"

namespace bench::gpu {
namespace {

/// Seconds for each launch, by the host's clock, when the host waits after every `launches_per_wait`.
Measurement measure_launches(Card& card, int launches_per_wait, Mode mode) {
  constexpr int kLaunchesPerStep = 256;
  const Counter ran(card.stream());
  unsigned launched = 0;
  Measurement measurement = card.measure_step(sampling_for(mode), [&] {
    const Stopwatch watch;
    for (int i = 1; i <= kLaunchesPerStep; ++i, ++launched) {
      kernels::cuda::check(kernels::cuda::launch_count(card.stream().get(), ran.address()), "count kernel");
      if (i % launches_per_wait == 0) card.stream().wait();
    }
    const Timed timed{watch.seconds(), kLaunchesPerStep};
    card.take_reading();
    return timed;
  });
  const unsigned count = ran.read();
  measurement.verify(count == launched,
                     "the card counted " + std::to_string(count) + " of " + std::to_string(launched) + " launches");
  for (double& sample : measurement.samples) sample = 1 / sample;
  return measurement;
}

}  // namespace

void launch(const Job& job) {
  Card card(job);
  card.bind_to_numa_node();
  run_cases(job, {{{{"method", "round_trip"}}, [&] { return measure_launches(card, 1, job.settings.mode); }},
                  {{{"method", "queued"}}, [&] { return measure_launches(card, 256, job.settings.mode); }}});
}

}  // namespace bench::gpu
