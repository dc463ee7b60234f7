#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/benchmarks/benchmark.h"

namespace bench {

struct TrainingOptions {
  /// Empty for the usual ones.
  std::vector<std::string> models;
  std::vector<std::string> precisions;
  std::optional<int> batch;
};

std::vector<reports::Flag> training_flags();

/// Throws InputError.
TrainingOptions training_options(const Settings& settings);

/// cuDNN loads its engines, and times algorithms, in silence.
std::optional<double> cudnn_silence_limit(const WorkerState& state);

}  // namespace bench
