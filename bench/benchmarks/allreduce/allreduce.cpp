#include "bench/benchmarks/benchmark.h"

namespace bench {

namespace gpu {
void allreduce(const Job& job);
}

namespace {

/// NCCL makes its connections in silence, and for many cards that may take all the time of --quick.
std::optional<double> silence_limit(const WorkerState& state) {
  if (!state.has_announced_cases) return 120;
  const int quick = state.cards > 4 ? 120 : 10;
  return by_mode(state.mode, quick, 60, 120);
}

}  // namespace

Benchmark describe_allreduce() {
  return {
      .name = "allreduce",
      .description = "NCCL all-reduce, all-gather and reduce-scatter over all cards",
      .gpus = GpuSchedule::jointly,
      .run_on_gpu = IN_CUDA_WORKER(gpu::allreduce),
      .seconds = 6,
      .flags = {{"--size", "SIZE", "Size of the largest message (default: 128M)"}},
      .silence_limit = silence_limit,
  };
}

}  // namespace bench
