#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/worker/job.h"

namespace bench {

/// All that a job produced. Every case that it announced has a result, however the worker ended.
struct Outcome {
  std::vector<reports::Result> results;
  std::vector<reports::Finding> findings;
  std::vector<reports::Gpu> gpus;
  std::optional<Probe> probe;
  bool incomplete = false;
  /// Why the worker was stopped or died; empty if it ended by itself.
  std::string stop_cause;
  std::optional<reports::Timeline> soak;
};

inline reports::Result skipped_result(const std::string& benchmark, const std::string& device,
                                      const std::string& reason) {
  return {.benchmark = benchmark, .device = device, .status = reports::Status::skipped, .reason = reason};
}

/// The reason of a case that was skipped because the finding with this code ended the run.
inline std::string run_ended_first(const std::string& code) { return "the run ended first: " + code; }

}  // namespace bench
