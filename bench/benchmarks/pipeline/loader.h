#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "bench/benchmarks/pipeline/data_set.h"

namespace bench::pipeline {

/// What loading has cost so far, summed over all worker threads.
struct LoaderStats {
  double images = 0;
  double bytes = 0;
  double read_s = 0;
  double cpu_s = 0;
};

/// Threads that fill a ring of batches, an image at a time.
class Loader {
 public:
  /// With one slot it is blocking: nothing is loaded until `next` asks.
  Loader(const DataSet& data, bool preprocessed, int workers, std::vector<std::span<std::byte>> slots);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  /// Gives the last batch's slot back, and waits for the next.
  std::span<const std::byte> next();
  /// Whether every image of the last batch matches the same image loaded again on this thread.
  bool last_batch_is_correct() const;
  LoaderStats stats();

 private:
  LoaderStats load(size_t index, float* values) const;
  void work();

  const DataSet& data_;
  bool preprocessed_;
  std::vector<std::span<std::byte>> slots_;
  size_t batch_;
  std::mutex mutex_;
  std::condition_variable work_waits_, batch_is_full_;
  /// Counts of images: those that workers have taken, and may take.
  size_t taken_ = 0, allowed_ = 0;
  std::vector<size_t> filled_;
  size_t batches_given_ = 0;
  LoaderStats stats_;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace bench::pipeline
