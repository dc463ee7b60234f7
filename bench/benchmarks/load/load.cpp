#include "bench/benchmarks/benchmark.h"
#include "bench/benchmarks/disk/options.h"

namespace bench {

namespace gpu {
void load(const Job& job);
}

Benchmark describe_load() {
  return {
      .name = "load",
      .description = "Loading a file from disk to GPU, by four methods",
      .gpus = GpuSchedule::one_at_a_time,
      .run_on_gpu = IN_CUDA_WORKER(gpu::load),
      .seconds = 3,
      .input = InputFile::scratch_or_users,
      .flags = {{"--size", "SIZE", "Size of the scratch file (default: up to 2G)"}},
      .flags_shared_with_all = {{"--file", "FILE", "Load this file to the GPU, such as a checkpoint; it is only read"},
                                io_engine_flag()},
      .check_flags = [](const Settings& settings) { io_engine_of(settings); },
  };
}

}  // namespace bench
