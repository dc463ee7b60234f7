// The worker for training and the input pipeline on the CPU. It links oneDNN and libjpeg, so that gpubench need not.
#include "bench/benchmarks/benchmark.h"

int main(int argc, char** argv) {
  return bench::worker_main(argc, argv, [](const bench::Job& job) { bench::benchmark_of(job).run_on_host(job); });
}
