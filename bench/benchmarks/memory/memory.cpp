#include "bench/benchmarks/benchmark.h"

namespace bench {

namespace host {
void memory(const Job& job);
}

namespace gpu {
void memory(const Job& job);
}

Benchmark describe_memory() {
  return {
      .name = "memory",
      .description = "Copy, triad, write and read bandwidth, on the CPU and every GPU",
      .host_device = "cpu",
      .run_on_host = host::memory,
      .gpus = GpuSchedule::independent,
      .run_on_gpu = IN_CUDA_WORKER(gpu::memory),
      .seconds = 2.5,
      .essential = true,
      .flags = {{"--size", "SIZE", "Size of each of the three arrays (default: 512M, and up to 4G on a large card)"}},
  };
}

}  // namespace bench
