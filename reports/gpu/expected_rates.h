#pragma once

#include <optional>
#include <string>

#include "reports/gpu/gpu_specs.h"

// What a healthy card reaches. scripts/fit-model took the shares of each peak from published microbenchmarks.
namespace reports {

/// What one direction of a PCIe link carries after line coding, in B/s. Unknown for a generation outside 1 to 6.
std::optional<double> pcie_limit(int generation, int width);

/// Of pinned copies over such a link. Unknown for an unknown link.
std::optional<double> expected_copy_rate(const std::optional<int>& gen, const std::optional<int>& width);

/// Of a large GEMM, as a share of the dense peak.
double expected_gemm_share(const GpuSpec& spec, const std::string& dtype);

double expected_memory_bandwidth(const GpuSpec& spec);

}  // namespace reports
