#pragma once

#include <string>

#include "bench/benchmarks/train/engine.h"

// Correctness checks for an engine, run on a small ResNet. Each returns the problem, or "".
namespace bench::train {

/// Compares every tensor's gradient with a finite difference of the loss. It needs fp32.
std::string check_finite_differences(Engine& engine);

/// Compares the loss, every tensor's gradient, and the loss after an SGD step with plain loops on the CPU.
std::string check_against_reference(Engine& engine, double tolerance);

}  // namespace bench::train
