#include "bench/benchmarks/benchmarks.h"

#include <algorithm>

namespace bench {

const std::vector<Benchmark>& benchmarks() {
  static const std::vector<Benchmark> all{
      {.name = "gemm",
       .description = "Matrix products in each precision, on the CPU and every GPU",
       .host_device = "cpu",
       .cards = Take::independently,
       .seconds = 6,
       .more_seconds_on_gpu = 18},
      {"memory", "Copy, triad, write and read bandwidth, on the CPU and every GPU", "cpu", Take::independently, 2.5},
      {"launch", "The time to launch a GPU kernel", "", Take::independently, 1},
      {"pcie", "Copies between host and GPU, on each card and on all at once", "", Take::in_turn_then_jointly, 3},
      {"disk", "Sequential and random reads that bypass the cache", "disk", Take::none, 13, Reads::scratch},
      {"load", "Loading a file from disk to GPU, by four methods", "", Take::in_turn, 3, Reads::scratch_or_file},
      {.name = "train",
       .description = "A whole training step of ResNet-50 and -152, on the CPU and every GPU",
       .host_device = "cpu",
       .cards = Take::independently,
       .seconds = 15,
       .least_mode = Mode::standard,
       .trains = true},
      {.name = "pipeline",
       .description = "Disk, JPEG decoding and copies ahead of a step: can they keep a GPU fed?",
       .host_device = "cpu",
       .cards = Take::first,
       .seconds = 12,
       .reads = Reads::images,
       .least_mode = Mode::thorough,
       .trains = true},
      {"p2p", "Copies between every pair of cards, direct and through the host", "", Take::pairs, 1},
      {"allreduce", "NCCL all-reduce, all-gather and reduce-scatter over all cards", "", Take::jointly, 6},
      {.name = "soak",
       .description = "Verified work on all cards together, for heat, throttling and errors",
       .cards = Take::together,
       .on_request = true},
      {.name = "memtest",
       .description = "Patterns over nearly all free GPU memory",
       .cards = Take::independently,
       .seconds = 20,
       .on_request = true}};
  return all;
}

const Benchmark* find_benchmark(const std::string& name) {
  const auto found = std::ranges::find(benchmarks(), name, &Benchmark::name);
  return found == benchmarks().end() ? nullptr : &*found;
}

}  // namespace bench
