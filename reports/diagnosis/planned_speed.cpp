#include "reports/diagnosis/planned_speed.h"

#include <algorithm>
#include <vector>

#include "reports/model/figures.h"
#include "reports/support/json.h"

namespace reports {
namespace {

void read_step_shares(const Json& workload, PlannedSpeed& speed) {
  const auto total = positive_number_at(workload, "/step_s/total");
  if (!total) {
    // Older plans name only the bottleneck.
    if (workload.value("bottleneck", Json()) == "compute") {
      speed.compute_share = 1;
    } else {
      speed.memory_share = 1;
    }
    return;
  }
  const auto share = [&](const std::string& key) {
    return positive_number_at(workload, "/step_s/" + key).value_or(0) / *total;
  };
  speed.compute_share = share("compute");
  speed.memory_share = share("memory");
  speed.communication_share = share("exchange");
  speed.power_cap_share = share("power_cap");
  speed.thermal_share = share("heat");
}

/// The extra time that a step takes, as a share of the planned step, when one rate is lower than planned.
double extra_time(double share_of_step, const std::optional<double>& planned, const std::optional<double>& measured) {
  if (!planned || !measured) return 0;
  return share_of_step * (*planned / *measured - 1);
}

std::optional<SoakSummary> steady_soak(const Card& card) {
  if (card.soak == nullptr || card.soak->burst) return std::nullopt;
  return summary_of(*card.soak);
}

}  // namespace

std::optional<double> positive_number_at(const Json& json, const std::string& pointer) {
  const Json::json_pointer location(pointer);
  if (!json.contains(location) || !json.at(location).is_number() || json.at(location) <= 0) return std::nullopt;
  return json.at(location).get<double>();
}

std::optional<PlannedSpeed> read_planned_speed(const Json& workload, const std::string& path) {
  const auto throughput = positive_number_at(workload, "/throughput");
  const auto gemm = positive_number_at(workload, "/gemm/value");
  const auto memory = positive_number_at(workload, "/memory/value");
  if (!throughput || !gemm || !memory) return std::nullopt;
  const auto range = read_key<std::vector<double>>(workload, path, "range");
  if (range.size() != 2) throw InputError(path + ": workload.range must hold two numbers. Save the plan again.");
  PlannedSpeed speed{.model = read_key<std::string>(workload, path, "model"),
                     .unit = read_key<std::string>(workload, path, "unit"),
                     .throughput = *throughput,
                     .low = range[0],
                     .high = range[1],
                     .gemm_rate = *gemm,
                     .memory_bandwidth = *memory,
                     .link_bandwidth = positive_number_at(workload, "/link/value")};
  read_step_shares(workload, speed);
  return speed;
}

std::optional<double> step_time_ratio(const Card& card, const PlannedSpeed& plan) {
  const auto gemm = half_precision_throughput(card);
  const auto memory = value_of(memory_bandwidth(card));
  if (!gemm && !memory) return std::nullopt;
  double ratio = 1 + extra_time(plan.compute_share, plan.gemm_rate, gemm) +
                 extra_time(plan.memory_share, plan.memory_bandwidth, memory) +
                 extra_time(plan.communication_share, plan.link_bandwidth, value_of(host_to_gpu_copy(card)));
  // A measured GEMM rate already includes the power cap, and a soak the thermal throttling.
  if (gemm) ratio -= plan.power_cap_share;
  if (const auto soak = steady_soak(card)) ratio = (ratio - plan.thermal_share) / (1 - std::max(soak->slowdown(), 0.0));
  return std::max(ratio, 1e-9);
}

}  // namespace reports
