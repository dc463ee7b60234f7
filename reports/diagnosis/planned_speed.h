#pragma once

#include <optional>
#include <string>

#include "reports/model/card.h"
#include "reports/support/json_fwd.h"

namespace reports {

/// The throughput that a plan predicts, and what the prediction assumes.
struct PlannedSpeed {
  std::string model;
  std::string unit;
  double throughput = 0;
  /// The range of the prediction.
  double low = 0;
  double high = 0;
  /// The assumed rates of one GPU, in FLOP/s and B/s.
  double gemm_rate = 0;
  double memory_bandwidth = 0;
  std::optional<double> link_bandwidth;
  /// The share of a step's time that is limited by each of those rates.
  double compute_share = 0;
  double memory_share = 0;
  double communication_share = 0;
  /// The share of a step's time that the plan added for a power cap and for thermal throttling.
  double power_cap_share = 0;
  double thermal_share = 0;
};

/// The number at a JSON pointer such as "/gemm/value", if it is there and above zero.
std::optional<double> positive_number_at(const Json& json, const std::string& pointer);

/// Reads the "workload" of the plan at `path`. Empty if it has no prediction. Throws InputError.
std::optional<PlannedSpeed> read_planned_speed(const Json& workload, const std::string& path);

/// The step time at this card's measured rates, divided by the planned step time. Empty if neither GEMM nor memory
/// bandwidth was measured.
std::optional<double> step_time_ratio(const Card& card, const PlannedSpeed& plan);

}  // namespace reports
