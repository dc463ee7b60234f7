#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bench/benchmarks/train/trainer.h"
#include "bench/worker/worker.h"

// The train benchmark, whatever the processor.
namespace bench::train {

struct Processor {
  /// Those to run unless the user names others.
  std::vector<std::string> precisions;
  int batch = 1;
  /// Throws Unavailable.
  std::function<std::unique_ptr<Engine>(const std::string& precision)> make_engine;
  /// The problem that the small network shows, or "".
  std::function<std::string(const std::string& precision)> check;
  /// What the engine needs beyond a trainer's own arrays, and what is free.
  std::function<size_t(const Network& network)> overhead_bytes;
  std::function<size_t()> free_bytes;
  /// Samples the step, and adds what the processor knows.
  std::function<Measurement(const Sampling&, const Step&)> measure;
  /// Called between queueing work and waiting for it.
  std::function<void()> while_busy = [] {};
};

/// A trainer with the largest batch that fits, up to the wanted one.
struct Training {
  Training(const Processor& processor, const std::string& model, const std::string& precision, int wanted_batch);

  std::unique_ptr<Engine> engine;
  std::unique_ptr<Trainer> trainer;
  int batch = 0;
  int largest_batch = 0;
  size_t bytes = 0;
};

void run_training(const Job& job, const Processor& processor);

}  // namespace bench::train
