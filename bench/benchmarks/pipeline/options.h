#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/worker/job.h"

namespace bench {

struct PipelineOptions {
  /// Numbers of loading threads. Empty for the usual ones.
  std::vector<int> workers;
  /// A pause that stands in for the training step.
  std::optional<double> step_seconds;
  /// The folder of the user's own JPEG files.
  std::optional<std::string> images;
  bool cached = false;
};

/// Those of training, and its own.
std::vector<reports::Flag> pipeline_flags();

/// Both throw InputError.
PipelineOptions pipeline_options(const Settings& settings);
void check_pipeline_flags(const Settings& settings);

}  // namespace bench
