#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bench/benchmarks/train/trainer.h"
#include "bench/worker/worker.h"

// The train benchmark, on any device.
namespace bench::train {

/// A CPU or a GPU, as the benchmark sees it.
struct TrainingDevice {
  /// The defaults for --precision and --batch.
  std::vector<std::string> precisions;
  int batch = 1;
  /// Throws Unavailable.
  std::function<std::unique_ptr<Engine>(const std::string& precision)> make_engine;
  /// Verifies the engine on a small network. Returns the problem, or "".
  std::function<std::string(const std::string& precision)> check;
  /// What the engine needs beyond a trainer's own arrays, and what is free.
  std::function<size_t(const Network& network)> overhead_bytes;
  std::function<size_t()> free_bytes;
  /// Samples the step, and adds details about the device.
  std::function<Measurement(const Sampling&, const Step&)> measure;
  /// Called between queueing work and waiting for it.
  std::function<void()> while_busy = [] {};
};

/// A trainer with the largest batch that fits, up to the wanted one.
struct TrainingSession {
  TrainingSession(const TrainingDevice& device, const std::string& model, const std::string& precision,
                  int wanted_batch);

  std::unique_ptr<Engine> engine;
  std::unique_ptr<Trainer> trainer;
  int batch = 0;
  int largest_batch = 0;
  size_t bytes = 0;
};

inline bool runs_main_cases_only(const Settings& settings) { return settings.brief || settings.mode == Mode::quick; }

void run_training(const Job& job, const TrainingDevice& device);

}  // namespace bench::train
