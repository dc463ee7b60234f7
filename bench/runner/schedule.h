#pragma once

#include <string>
#include <vector>

#include "bench/runner/gpu_discovery.h"
#include "bench/runner/request.h"

namespace bench {

/// Work that starts together.
struct Stage {
  Benchmark benchmark;
  std::vector<Target> targets;
  bool on_gpu = false;
  /// One job on all the targets, and not one job for each.
  bool joint = false;
  double expected_seconds = 0;
  /// If the time of --quick runs out here, the run is still complete.
  bool optional = false;
  CaseSelection cases = CaseSelection::all;

  std::string title() const;
};

struct Schedule {
  std::vector<Stage> stages;
  /// What is left out, and why.
  std::vector<reports::Result> skipped;
  std::vector<reports::Finding> findings;
  /// The machine has GPUs, they were asked for, and some obstacle keeps them from being measured.
  bool incomplete = false;
};

/// Throws InputError for a device that the machine does not have.
Schedule make_schedule(const Request& request, const Discovery& discovery);

}  // namespace bench
