#pragma once

#include <string>

#include "reports/model/report.h"

// How far two figures must lie apart before the difference is more than chance.
namespace reports {

/// What one result says about its own scatter.
struct Scatter {
  double value = 0;
  Interval range;
  /// Of its samples, as a share of the value. Zero where they are whole runs, since the range then covers it all.
  double deviation = 0;
  /// The share by which runs are known to differ on its kind of machine, unseen by the samples of any one.
  double between_runs = 0;
};

/// `result` must be usable.
Scatter scatter_of(const Result& result, const Machine& machine);

/// The least change that counts on any machine, as a share.
double noise_floor(const std::string& benchmark, const std::string& device);

bool ranges_overlap(const Scatter& first, const Scatter& second);

/// The share by which the lower figure must fall short of the higher, given the scatter of both.
double least_gap(const Scatter& first, const Scatter& second);

}  // namespace reports
