#pragma once

#include <span>

#include "bench/benchmarks/pipeline/jpeg.h"
#include "bench/benchmarks/train/options.h"
#include "bench/worker/job.h"

namespace bench::pipeline {

inline int batch_of(const Settings& settings) {
  return training_options(settings).batch.value_or(by_mode(settings.mode, 32, 64, 64));
}
inline size_t batch_bytes(int batch) { return static_cast<size_t>(batch) * kImageValues * sizeof(float); }

/// The GPU at the pipeline's end.
class Consumer {
 public:
  Consumer() = default;
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  virtual ~Consumer() = default;

  /// Pinned memory that lasts as long as this. Throws Unavailable.
  virtual std::span<std::byte> pin(size_t bytes) = 0;
  /// Waits for the copy, and not for a step that is running.
  virtual void copy(std::span<const std::byte> batch) = 0;
  virtual bool has_received(std::span<const std::byte> batch) = 0;

  /// The model and precision of its training step. Empty if a pause replaces the step: the next two are then unused.
  virtual reports::Params step_params() const = 0;
  /// On the batch that was copied last.
  virtual void start_step() = 0;
  virtual void finish_step() = 0;
};

/// Without a consumer nothing is copied, and a pause stands in for the step.
void run_pipeline(const Job& job, Consumer* consumer);

}  // namespace bench::pipeline
