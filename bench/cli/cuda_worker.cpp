#include <cstdio>

#include "bench/benchmarks/gpu_tasks.h"
#include "bench/cuda/startup.h"
#include "bench/worker/worker.h"

int main(int argc, char** argv) {
  namespace gpu = bench::gpu;
  if (argc != 3 || argv[1] != std::string_view("--worker")) {
    std::fputs("gpubench-cuda is a helper that gpubench starts. Run `gpubench --help`.\n", stderr);
    return static_cast<int>(reports::Exit::bad_input);
  }
  return bench::serve(argv[2], {{"gemm", gpu::gemm},
                                {"memory", gpu::memory},
                                {"launch", gpu::launch},
                                {"pcie", gpu::pcie},
                                {"load", gpu::load},
                                {"train", gpu::train_on_card},
                                {"pipeline", gpu::feed_card},
                                {"p2p", gpu::p2p},
                                {"allreduce", gpu::allreduce},
                                {"soak", gpu::soak},
                                {"memtest", gpu::memtest},
                                {"probe", gpu::probe}});
}
