#pragma once

#include <optional>
#include <string>

#include "planner/search/plan.h"

// Short pieces of text that several views share.
namespace planner {

/// The part's name, or else its size, and whether it is second-hand.
std::string name_text(const Part& part);
/// "2 x RTX 3090 Founders Edition (used)" or "no GPU".
std::string gpus_text(const Build& build);

/// "$1,299" or "unknown".
std::string price_text(const std::optional<double>& price, const Currency& currency);
/// "$1,299", or "~$1,299" for an estimate. The part must have a price.
std::string unit_price_text(const Part& part, const Currency& currency);
/// "$1,299", "$4.20" or "$0.035".
std::string small_price_text(double price, const Currency& currency);
/// "8.03 billion".
std::string count_text(double count);
/// "1,200 W".
std::string watts_text(double watts);

/// "llama-3-8b generation in bf16".
std::string work_title(const Workload& workload);
/// "57.3": a throughput with as many decimals as its size calls for.
std::string rate_number(double throughput);
/// "images/s", "sequences/s", "tokens/s", "images/min" or "clips/h": the unit of tables and charts.
std::string rate_unit(const Workload& workload);
double in_rate_unit(const Workload& workload, double throughput);
/// "57.3 tokens/s" or "an image every 4.2 s".
std::string rate_text(const Workload& workload, double throughput);
/// The throughput with its likely range, or "unknown".
std::string speed_text(const Workload& workload, const Estimate& estimate);
/// The time to first token, with the prompt that it is for. The estimate must have a latency.
std::string latency_text(const Workload& workload, const Estimate& estimate);
std::string bottleneck_title(const Prediction& prediction);

/// "measured" or "modelled", as JSON and CSV have it.
const char* basis_name(bool measured);
/// As `basis_name`, but a figure that was measured on the simulator is "simulated".
const char* basis_title(bool measured, bool simulated);
/// "buy" or "rent".
const char* verdict_name(const BreakEven& payback);

}  // namespace planner
