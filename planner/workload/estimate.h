#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/workload/prediction.h"

namespace planner {

/// A change that would make the work fit, or run faster.
struct Change {
  std::string what;
  /// The flags that make it, if any do.
  std::string flags;
  /// On each card, and in all, after it.
  double vram_bytes = 0;
  std::optional<double> throughput;
  /// Zero if it is free, and nothing if it is unknown.
  std::optional<double> price = 0;
  /// It changes the result, and not only the way there.
  bool trades_quality = false;
};

/// The most that fits, with all else as it is. Zero if nothing does; nothing if it does not apply.
struct Largest {
  std::optional<int> batch;
  std::optional<int> users;
  std::optional<int> context;
};

/// One work on one machine.
struct Estimate {
  Setup setup;
  Fit fit;
  /// Unknown for cards of unknown speed.
  std::optional<Prediction> prediction;
  Range range;
  bool checked = false;

  /// Where the rates come from.
  bool gemm_measured = false;
  bool memory_measured = false;
  bool step_measured = false;
  bool peak_estimated = false;

  Largest largest;
  std::vector<Change> ways_to_fit;
  /// The cheapest first.
  std::vector<Change> speedups;

  std::optional<double> throughput() const {
    return prediction ? std::optional(prediction->throughput()) : std::nullopt;
  }
  bool is_measured() const { return gemm_measured || memory_measured || step_measured; }
};

/// Without the ways to fit and the speedups.
Estimate estimate_of(const Work& work, const Setup& setup);

/// Records which of the card's rates are measured or estimated.
void note_basis(const Part& card, const std::optional<MeasuredRates>& measured, Estimate& estimate);

Largest largest_that_fits(const Work& work, const Setup& setup);

/// "The work needs 40 GiB on each card, and the RTX 4090 has 24 GiB."
std::string shortfall_of(const Fit& fit, const std::string& card);

}  // namespace planner
