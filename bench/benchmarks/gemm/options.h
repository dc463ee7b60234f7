#pragma once

#include <string>
#include <vector>

#include "bench/worker/gemm_check.h"
#include "bench/worker/job.h"

namespace bench {

struct GemmOptions {
  /// Empty for the usual ones.
  std::vector<std::string> dtypes;
  std::vector<Shape> shapes;
};

std::vector<reports::Flag> gemm_flags();

/// Throws InputError.
GemmOptions gemm_options(const Settings& settings);

}  // namespace bench
