#pragma once

#include <string>

#include "bench/benchmarks/train/engine.h"

// On the small network. Each returns the problem, or "".
namespace bench::train {

/// Holds the gradient of every tensor against the change in the loss along it. It needs fp32.
std::string check_by_differences(Engine& engine);

/// Holds the loss, every tensor's gradient, and the loss after an update against plain loops on the CPU.
std::string check_against_reference(Engine& engine, double tolerance);

}  // namespace bench::train
