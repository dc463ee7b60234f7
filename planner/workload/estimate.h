#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/constants.h"
#include "planner/workload/prediction.h"

namespace planner {

/// A suggested change that would make the workload fit in VRAM, or run faster.
struct Suggestion {
  std::string what;
  /// The command-line flags that apply it, if there are any.
  std::string flags;
  /// After the change: the VRAM needed on each card, and the throughput of all cards together.
  double vram_bytes = 0;
  std::optional<double> throughput;
  /// Zero if it is free, and empty if the price is unknown.
  std::optional<double> price = 0;
  /// It can affect the model's output, as quantisation does.
  bool trades_quality = false;
  /// The host RAM that it takes, if it offloads.
  std::optional<double> host_bytes;
};

/// The largest value of each setting that fits in VRAM, with the others unchanged. Zero if no value fits, and empty if
/// the setting does not apply.
struct MaxSizes {
  std::optional<int> batch;
  std::optional<int> users;
  std::optional<int> context;
};

/// The predicted VRAM use and throughput of one workload on one machine.
struct Estimate {
  MachineModel machine_model;
  MemoryFit fit;
  /// Empty if the cards' speed is unknown.
  std::optional<Prediction> prediction;
  /// For a language model's inference.
  std::optional<Latency> latency;
  Range range;
  /// Whether the model was validated against published runs of this kind.
  bool validated = false;

  /// Where the rates come from.
  bool gemm_measured = false;
  bool memory_measured = false;
  bool step_measured = false;
  bool peak_estimated = false;

  MaxSizes largest;
  std::vector<Suggestion> ways_to_fit;
  /// The cheapest first.
  std::vector<Suggestion> speedups;

  std::optional<double> throughput() const {
    if (!prediction) return std::nullopt;
    return prediction->throughput();
  }
  /// The tokens/s that each user sees. Empty unless the task is generation.
  std::optional<double> user_speed() const { return latency ? latency->user_speed() : std::nullopt; }
  bool is_below_reading_speed() const { return user_speed() && user_speed() < constants().reading_speed; }
  bool is_measured() const { return gemm_measured || memory_measured || step_measured; }
};

/// Leaves `largest`, `ways_to_fit` and `speedups` empty.
Estimate estimate_of(const Workload& workload, const MachineModel& machine_model);

/// Records which of the card's rates are measured or estimated.
void record_rate_sources(const Part& card, const std::optional<MeasuredRates>& measured, Estimate& estimate);

MaxSizes largest_that_fits(const Workload& workload, const MachineModel& machine_model);

/// "The workload needs 40 GiB of VRAM on each card, and the RTX 4090 has 24 GiB."
std::string describe_vram_shortfall(const MemoryFit& fit, const Part& card);

}  // namespace planner
