#include "bench/benchmarks/train/gpu_device.h"
#include "bench/cuda/card.h"

namespace bench::gpu {

void train_on_gpu(const Job& job) {
  Card card(job);
  card.bind_to_numa_node();
  train::run_training(job, cudnn_device(card, job.settings, Layout::fastest));
}

}  // namespace bench::gpu
