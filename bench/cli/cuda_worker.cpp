// The worker for GPUs. It links CUDA, so that gpubench need not. A job's targets are CUDA devices 0, 1 and so on.
#include "bench/benchmarks/benchmark.h"
#include "bench/cuda/startup.h"

namespace bench {
namespace {

void run_task(const Job& job) {
  if (job.task == kProbeTask) return gpu::probe(job);
  benchmark_of(job).run_on_gpu(job);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::worker_main(argc, argv, bench::run_task); }
