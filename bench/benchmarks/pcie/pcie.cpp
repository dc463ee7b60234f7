#include "bench/benchmarks/benchmark.h"

namespace bench {

namespace gpu {
void pcie(const Job& job);
}

Benchmark describe_pcie() {
  return {
      .name = "pcie",
      .description = "Copies between host and GPU, on each card and on all at once",
      .gpus = GpuSchedule::one_at_a_time_then_jointly,
      .run_on_gpu = IN_CUDA_WORKER(gpu::pcie),
      .seconds = 3,
      .essential = true,
      .flags = {{"--size", "SIZE", "Size of the largest copy (default: 64M)"}},
  };
}

}  // namespace bench
