#include "bench/benchmarks/benchmark.h"
#include "bench/benchmarks/gemm/options.h"

namespace bench {

namespace host {
void gemm(const Job& job);
}

namespace gpu {
void gemm(const Job& job);
}

Benchmark describe_gemm() {
  return {
      .name = "gemm",
      .description = "GEMM (matrix multiply) in each precision, on the CPU and every GPU",
      .host_device = "cpu",
      .run_on_host = host::gemm,
      .gpus = GpuSchedule::independent,
      .run_on_gpu = IN_CUDA_WORKER(gpu::gemm),
      .seconds = 6,
      .extra_seconds_on_gpu = 18,
      .essential = true,
      .flags_shared_with_all = gemm_flags(),
      .check_flags = [](const Settings& settings) { gemm_options(settings); },
      .first_case_suffices = [](const Settings& settings) { return gemm_options(settings).dtypes.empty(); },
  };
}

}  // namespace bench
