#include "reports/gpu/expected_rates.h"

#include <array>

#include "reports/support/data_files.h"
#include "reports/support/json.h"

namespace reports {
namespace {

double fitted(const char* key) {
  static const std::vector<Json> layers = load_data_layers("model.json");
  double value = 0;
  for (const Json& layer : layers) FieldReader{layer, {nullptr, "model.json"}}(key, value);
  return value;
}

}  // namespace

std::optional<double> pcie_limit(int generation, int width) {
  // Transfers a second times the share left by line coding, from the PCI Express Base Specification.
  constexpr std::array kBitsPerLane{2.5e9 * 8 / 10,   5e9 * 8 / 10,     8e9 * 128 / 130,
                                    16e9 * 128 / 130, 32e9 * 128 / 130, 64e9 * 242 / 256};
  if (generation < 1 || generation > 6 || width < 1) return std::nullopt;
  return kBitsPerLane.at(static_cast<size_t>(generation) - 1) * width / 8;
}

std::optional<double> expected_copy_rate(const std::optional<int>& gen, const std::optional<int>& width) {
  const auto limit = pcie_limit(gen.value_or(0), width.value_or(0));
  if (!limit) return std::nullopt;
  return *limit * fitted("pinned_share");
}

double expected_gemm_share(const GpuSpec& spec, const std::string& dtype) {
  // From 8.6 on, half of the fp32 lanes also do the integer work.
  if (dtype == "fp32") return fitted(spec.compute_capability > 8.5 ? "fp32_share_dual_issue" : "fp32_share");
  const double per_watt = spec.tflops.contains("fp16") ? spec.tflops.at("fp16") / spec.tdp_w : 0;
  return fitted(spec.half_rate_accumulate ? "gemm_top_half_rate" : "gemm_top_full_rate") /
         (1 + fitted("gemm_power_drag") * per_watt);
}

double expected_memory_bandwidth(const GpuSpec& spec) { return spec.memory_gb_s * 1e9 * fitted("memory_share"); }

}  // namespace reports
