#include "bench/benchmarks/benchmark.h"

namespace bench {

namespace gpu {
void launch(const Job& job);
}

Benchmark describe_launch() {
  return {
      .name = "launch",
      .description = "The time to launch a GPU kernel",
      .gpus = GpuSchedule::independent,
      .run_on_gpu = IN_CUDA_WORKER(gpu::launch),
      .seconds = 1,
  };
}

}  // namespace bench
