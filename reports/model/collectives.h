#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/report.h"

namespace reports {

/// The ratio of bus bandwidth to algorithm bandwidth (busbw / algbw in nccl-tests). Sizes are of the larger buffer.
/// Nothing for another collective.
std::optional<double> bus_factor(std::string_view collective, double ranks);

/// A sweep of one collective over sizes, as a line: seconds = latency + bytes x bus factor / bandwidth.
struct SweepFit {
  std::string collective;
  std::string backend;
  bool on_gpus = false;
  int ranks = 0;
  int nodes = 1;
  /// Unknown without a size of 64 KiB or less.
  std::optional<double> latency_s;
  /// Unknown without a size of 1 MiB or more.
  std::optional<double> bus_rate;
};

/// The line goes through the fastest small message and the largest message. Sizes in between are ignored, because
/// caches distort them and gradients are large.
std::vector<SweepFit> fit_sweeps(const Report& report);

}  // namespace reports
