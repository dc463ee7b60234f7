#include "bench/benchmarks/benchmark.h"
#include "bench/benchmarks/train/options.h"

namespace bench {

namespace train {
void train_on_cpu(const Job& job);
}

namespace gpu {
void train_on_gpu(const Job& job);
}

Benchmark describe_train() {
  return {
      .name = "train",
      .description = "A whole training step of ResNet-50 and -152, on the CPU and every GPU",
      .host_device = "cpu",
      .run_on_host = IN_TRAIN_WORKER(train::train_on_cpu),
      .needs_train_worker = true,
      .gpus = GpuSchedule::independent,
      .run_on_gpu = IN_CUDA_WORKER(gpu::train_on_gpu),
      .seconds = 15,
      .in_all_from = Mode::standard,
      .flags = training_flags(),
      .check_flags = [](const Settings& settings) { training_options(settings); },
      .silence_limit = cudnn_silence_limit,
  };
}

}  // namespace bench
