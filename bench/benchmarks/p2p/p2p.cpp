#include "bench/benchmarks/benchmark.h"

namespace bench {

namespace gpu {
void p2p(const Job& job);
}

namespace {

/// A board that hangs on one pair usually hangs on all, and each costs this long.
std::optional<double> silence_limit(const WorkerState& state) {
  if (!state.has_announced_cases) return std::nullopt;
  const double quick = state.pair_has_hung ? 1.5 : 3.0;
  return by_mode(state.mode, quick, 10.0, 30.0);
}

}  // namespace

Benchmark describe_p2p() {
  return {
      .name = "p2p",
      .description = "Copies between every pair of cards, direct and through the host",
      .gpus = GpuSchedule::pairs,
      .run_on_gpu = IN_CUDA_WORKER(gpu::p2p),
      .seconds = 1,
      .flags = {{"--size", "SIZE", "Size of each copy (default: 64M)"}},
      .silence_limit = silence_limit,
  };
}

}  // namespace bench
