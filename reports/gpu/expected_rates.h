#pragma once

#include <optional>
#include <string>

#include "reports/gpu/gpu_specs.h"

// The rates that a healthy card reaches. scripts/fit-model fits the fraction of each peak to published benchmarks.
namespace reports {

/// The bandwidth of a PCIe link in one direction after line coding, in B/s. Unknown for a generation outside 1 to 6.
std::optional<double> pcie_limit(int generation, int width);

/// The bandwidth of copies from pinned memory over such a link. Unknown if the link is unknown.
std::optional<double> expected_copy_rate(const std::optional<int>& gen, const std::optional<int>& width);

/// The throughput of a large GEMM, as a fraction of the dense peak.
double expected_gemm_share(const GpuSpec& spec, const std::string& dtype);

double expected_memory_bandwidth(const GpuSpec& spec);

}  // namespace reports
