#pragma once

#include <optional>
#include <vector>

#include "bench/worker/job.h"

namespace bench {

struct SoakOptions {
  double seconds = 0;
  bool burst = false;
  std::optional<double> max_temperature_c;
};

std::vector<reports::Flag> soak_flags();

/// Throws InputError.
SoakOptions soak_options(const Settings& settings);

}  // namespace bench
