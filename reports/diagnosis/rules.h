#pragma once

#include <string>
#include <vector>

#include "reports/model/figures.h"

// Each rule appends findings. Of several with the same code and device, `diagnose` keeps the first of the most severe.
namespace reports {

using Findings = std::vector<Finding>;

/// Cases that failed, hung, crashed or gave wrong data.
void check_failures(const Report& report, Findings& findings);
/// Error counters and heat during a soak or a memory test.
void check_soak(const Card& card, Findings& findings);
/// Throttle reasons and the power limit.
void check_clocks(const Card& card, Findings& findings);
/// GEMM throughput, memory bandwidth and launch latency against their reference values.
void check_rates(const Card& card, Findings& findings);
/// The PCIe link's width, generation and bandwidth.
void check_link(const Card& card, Findings& findings);
/// Compares GPUs of the same model with each other.
void check_siblings(const Report& report, Findings& findings);
/// The disk, the PCI bus, peer access and airflow.
void check_machine(const Report& report, Findings& findings);
/// Looks for slow ranks and slow network links.
void check_cluster(const Report& report, Findings& findings);

// A sentence on how real workloads are affected. `share` is the measured value divided by the normal one.
std::string cost_of_slow_gemm(const Card& card, double share);
std::string cost_of_slow_memory(double share);
std::string cost_of_power_limit(double share);
std::string cost_of_slow_link(const Card& card, double rate, double expected_rate);

/// Whether the GPU reported thermal throttling, the power brake or a hardware slowdown during this result.
bool was_throttled(const Result& result);

inline bool is_driver_finding(const Finding& finding) { return finding.code.starts_with("driver_"); }

inline constexpr const char* kCoolingRemedy =
    "Leave a slot free beside its fans, clear dust, add airflow or lower its power limit.";
inline constexpr const char* kBusyCause = "Another job was using the card.";

}  // namespace reports
