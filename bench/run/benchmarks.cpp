#include "bench/run/benchmarks.h"

namespace bench {

const std::vector<Benchmark>& benchmarks() {
  static const std::vector<Benchmark> all{
      {"gemm", "cpu", true, true, 6, "Matrix products in each precision, on the CPU and every GPU"},
      {"memory", "cpu", true, true, 2.5, "Copy, triad, write and read bandwidth, on the CPU and every GPU"},
      {"launch", "", true, true, 1, "The time to launch a GPU kernel"},
      {"pcie", "", true, false, 3, "Copies between host and GPU, on each card and on all at once"},
      {"disk", "disk", false, false, 13, "Sequential and random reads that bypass the cache"},
      {"load", "", true, false, 3, "Loading a file from disk to GPU, by four methods"},
      {"train", "cpu", true, true, 15, "A whole training step of ResNet-50 and -152, on the CPU and every GPU", false,
       false, Mode::standard},
      {"pipeline", "cpu", true, false, 12, "Disk, JPEG decoding and copies ahead of a step: can they keep a GPU fed?",
       false, false, Mode::thorough},
      {"p2p", "", true, false, 1, "Copies between every pair of cards, direct and through the host", false, true},
      {"allreduce", "", true, false, 6, "NCCL all-reduce, all-gather and reduce-scatter over all cards", false, true},
      {"soak", "", true, false, 0, "Verified work on all cards together, for heat, throttling and errors", true},
      {"memtest", "", true, true, 20, "Patterns over nearly all free GPU memory", true}};
  return all;
}

}  // namespace bench
