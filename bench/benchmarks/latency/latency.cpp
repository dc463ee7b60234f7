// Memory latency by pointer chasing: each load gives the place of the next, so no two can overlap.
#include <cstdint>

#include "kernels/common/inline_kernel.h"

namespace bench {

/// For one thread. It goes on from where the last launch ended, so that it meets no line that is still in the cache.
GPUBENCH_KERNEL(chase_pointers, const uint64_t* chain, unsigned loads, uint64_t* position) {
  uint64_t at = *position;
  for (unsigned i = 0; i < loads; ++i) at = chain[at];
  *position = at;
}

}  // namespace bench

#ifndef GPUBENCH_KERNELS_ONLY

#include <algorithm>
#include <numeric>
#include <random>
#include <span>

#include "bench/benchmarks/benchmark.h"
#include "bench/system/limits.h"
#include "bench/system/stopwatch.h"
#include "bench/system/topology.h"
#include "kernels/common/errors.h"
#include "kernels/common/host_buffer.h"
#include "reports/support/units.h"

#ifdef GPUBENCH_CUDA_WORKER
#include "bench/cuda/card.h"
#endif

namespace bench {
namespace {

// The same size everywhere, so that machines compare.
constexpr int64_t kDefaultBytes = 512 * reports::kMiB;
// A GPU's cache line, and the pair of lines that a CPU fetches together.
constexpr size_t kNodeBytes = 128;
constexpr size_t kWordsPerNode = kNodeBytes / sizeof(uint64_t);
constexpr unsigned kLoadsPerStep = 4096;

/// One cycle through all nodes of a buffer, from word 0, in a random order that no prefetcher can follow.
class Chain {
 public:
  // Huge pages keep most TLB misses out of the CPU's figure.
  explicit Chain(size_t bytes) : buffer_(bytes, kernels::Pages::huge), order_(bytes / kNodeBytes) {
    std::iota(order_.begin(), order_.end(), 0);
    // Unseeded, so that runs are alike.
    std::shuffle(order_.begin() + 1, order_.end(), std::mt19937_64());
    for (size_t loads = 0; loads < order_.size(); ++loads) {
      words()[position_after(loads)] = position_after(loads + 1);
      if (loads % kLoadsPerStep == 0) heartbeat();
    }
  }

  std::span<uint64_t> words() const { return buffer_.as<uint64_t>(); }

  /// Checks where the chase ended, and turns the samples from loads a second into seconds a load.
  void finish(Measurement& measurement, uint64_t loads, uint64_t position, int64_t cache_bytes) const {
    measurement.verify(position == position_after(loads), "the chain of pointers ended in the wrong place");
    for (double& sample : measurement.samples) sample = 1 / sample;
    if (std::ssize(buffer_.bytes()) < 4 * cache_bytes) measurement.details["remark"] = "partly served by the cache";
  }

 private:
  uint64_t position_after(uint64_t loads) const { return order_[loads % order_.size()] * kWordsPerNode; }

  kernels::HostBuffer buffer_;
  std::vector<uint64_t> order_;
};

int64_t chain_bytes(const Settings& settings) { return settings.bytes.value_or(kDefaultBytes); }

Chain make_chain(const Settings& settings) {
  if (chain_bytes(settings) > available_memory() / 2)
    throw kernels::Unavailable("not enough free RAM for the chain: give a smaller --size");
  return Chain(static_cast<size_t>(chain_bytes(settings)) / kNodeBytes * kNodeBytes);
}

Measurement measure_on_cpu(const Settings& settings) {
  const Topology topology;
  // Before the chain is written, which puts it on this core's NUMA node.
  topology.pin_this_thread(topology.usable_cores().front());
  const Chain chain = make_chain(settings);
  const std::span<const uint64_t> words = chain.words();
  uint64_t position = 0;
  uint64_t loads = 0;
  Measurement measurement = measure(sampling_for(settings.mode), [&] {
    const Stopwatch watch;
    uint64_t at = position;
    for (unsigned i = 0; i < kLoadsPerStep; ++i) at = words[at];
    position = at;
    loads += kLoadsPerStep;
    return Timed{watch.seconds(), kLoadsPerStep};
  });
  chain.finish(measurement, loads, position, topology.describe_cpu().last_level_cache_bytes.value_or(0));
  return measurement;
}

void run_on_cpu(const Job& job) {
  run_cases(job, {{{{"bytes", chain_bytes(job.settings)}}, [&] { return measure_on_cpu(job.settings); }}});
}

#ifdef GPUBENCH_CUDA_WORKER

using kernels::cuda::DeviceBuffer;

Measurement measure_on_gpu(gpu::Card& card, const Settings& settings) {
  const int64_t l2_bytes = card.facts().l2_bytes.value_or(0);
  const auto filler_bytes = static_cast<size_t>(std::max(2 * l2_bytes, reports::kMiB));
  if (static_cast<size_t>(chain_bytes(settings)) + filler_bytes > card.usable_memory())
    throw kernels::Unavailable("not enough free VRAM for the chain: give a smaller --size");
  const Chain chain = make_chain(settings);
  const DeviceBuffer words(chain.words().size_bytes());
  const DeviceBuffer position(sizeof(uint64_t));
  const DeviceBuffer filler(filler_bytes);
  uint64_t host_position = 0;
  const auto position_bytes = std::as_writable_bytes(std::span(&host_position, 1));
  card.stream().upload(words.data(), std::as_bytes(chain.words()));
  card.stream().upload(position.data(), position_bytes);
  // The upload leaves the end of the chain in L2, and a chase is too slow to push it out.
  card.stream().poison(filler.data(), filler.size());

  uint64_t loads = 0;
  const auto chase = [&] {
    card.launch(chase_pointers, 1, 1, words.as<uint64_t>(), kLoadsPerStep, position.as<uint64_t>());
    loads += kLoadsPerStep;
  };
  // A chain that fits in the cache shows the cache's latency only once it has been read.
  if (chain_bytes(settings) < l2_bytes) {
    for (; loads * kNodeBytes < words.size(); heartbeat()) card.time_batch(chase, 1);
  }
  Measurement measurement = card.measure_operation(sampling_for(settings.mode), kLoadsPerStep, chase);
  card.stream().download(position_bytes, position.data());
  card.stream().wait();
  chain.finish(measurement, loads, host_position, l2_bytes);
  return measurement;
}

void run_on_gpu(const Job& job) {
  gpu::Card card(job);
  run_cases(job, {{{{"bytes", chain_bytes(job.settings)}}, [&] { return measure_on_gpu(card, job.settings); }}});
}

#endif

}  // namespace

Benchmark describe_latency() {
  return {
      .name = "latency",
      .description = "Memory latency by pointer chasing, on the CPU and every GPU",
      .host_device = "cpu",
      .run_on_host = run_on_cpu,
      .gpus = GpuSchedule::one_at_a_time,
      .run_on_gpu = IN_CUDA_WORKER(run_on_gpu),
      .seconds = 1.5,
      .in_all_from = Mode::standard,
      .flags = {{"--size", "SIZE", "Size of the chain of pointers (default: 512M); a small one measures a cache"}},
  };
}

}  // namespace bench

#endif
