#include "bench/benchmarks/benchmark.h"

namespace bench {

namespace gpu {
void memtest(const Job& job);
}

Benchmark describe_memtest() {
  return {
      .name = "memtest",
      .description = "Patterns over nearly all free GPU memory",
      .gpus = GpuSchedule::independent,
      .run_on_gpu = IN_CUDA_WORKER(gpu::memtest),
      .seconds = 20,
      .in_all_from = std::nullopt,
      .flags = {{"--size", "SIZE", "Test no more than this (default: nearly all that is free)"}},
  };
}

}  // namespace bench
