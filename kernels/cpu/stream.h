#pragma once

#include <span>

// Bandwidth kernels. Spans start on a 64-byte boundary and hold a multiple of 32 elements.
// Stores bypass the cache where the CPU allows, so that write-allocate reads do not lower the result.
namespace kernels::cpu {

void copy(std::span<double> to, std::span<const double> from);

/// to = b + scale * c
void triad(std::span<double> to, std::span<const double> b, std::span<const double> c, double scale);

double sum(std::span<const double> from);

/// to[i] = first + i
void write_ramp(std::span<double> to, double first);

}  // namespace kernels::cpu
