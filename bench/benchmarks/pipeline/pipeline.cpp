#include "bench/benchmarks/benchmark.h"
#include "bench/benchmarks/pipeline/options.h"
#include "bench/benchmarks/train/options.h"

namespace bench {

namespace pipeline {
void run_on_cpu(const Job& job);
}

namespace gpu {
void pipeline_on_gpu(const Job& job);
}

Benchmark describe_pipeline() {
  return {
      .name = "pipeline",
      .description = "Disk, JPEG decoding and copies ahead of a step: can they keep a GPU fed?",
      .host_device = "cpu",
      .run_on_host = IN_TRAIN_WORKER(pipeline::run_on_cpu),
      .needs_train_worker = true,
      .gpus = GpuSchedule::first_only,
      .run_on_gpu = IN_CUDA_WORKER(gpu::pipeline_on_gpu),
      .seconds = 12,
      .in_all_from = Mode::thorough,
      .input = InputFile::images,
      .flags = pipeline_flags(),
      .check_flags = check_pipeline_flags,
      .silence_limit = cudnn_silence_limit,
  };
}

}  // namespace bench
