#include "reports/diagnosis/rate_checks.h"

#include <algorithm>

#include "reports/support/data_files.h"
#include "reports/support/json.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

/// A share of a peak that scripts/fit-model took from published microbenchmarks.
double fitted(const char* key) {
  static const std::vector<Json> layers = load_data_layers("model.json");
  double value = 0;
  for (const Json& layer : layers) FieldReader{layer, {nullptr, "model.json"}}(key, value);
  return value;
}

double usual_gemm_share(const GpuSpec& spec, const std::string& dtype) {
  // From 8.6 on, half of the fp32 lanes also do the integer work.
  if (dtype == "fp32") return fitted(spec.compute_capability > 8.5 ? "fp32_share_dual_issue" : "fp32_share");
  const double per_watt = spec.tflops.contains("fp16") ? spec.tflops.at("fp16") / spec.tdp_w : 0;
  return fitted(spec.half_rate_accumulate ? "gemm_top_half_rate" : "gemm_top_full_rate") /
         (1 + fitted("gemm_power_drag") * per_watt);
}

bool is_steady_soak(const Result& result) {
  return result.benchmark == "soak" && text_of(result.params, "load") == "steady";
}

bool is_16_bit(const std::string& dtype) { return dtype.ends_with("16"); }

}  // namespace

std::vector<RateCheck> gemm_checks(const Card& card) {
  std::vector<RateCheck> checks;
  if (card.spec == nullptr) return checks;
  const GpuSpec& spec = *card.spec;
  // No published results give a range for fp64 or int8, nor for fp8 outside the data centre.
  for (const std::string dtype : {"bf16", "fp16", "tf32", "fp32", "fp8"}) {
    if (!spec.tflops.contains(dtype) || (dtype == "fp8" && spec.form != GpuForm::module)) continue;
    const Result* result = card.best([&](const Result& r) {
      return (card.is_large_gemm(r) || is_steady_soak(r)) && text_of(r.params, "dtype") == dtype;
    });
    if (result == nullptr) continue;
    const double peak = spec.tflops.at(dtype) * 1e12;
    const double usual =
        peak * usual_gemm_share(spec, dtype) * (is_steady_soak(*result) ? threshold("soak_gemm_share") : 1);
    const bool well_known = is_16_bit(dtype) && std::ranges::count(spec.estimated, dtype) == 0;
    checks.push_back(
        {(is_steady_soak(*result) ? "Soak " : "GEMM ") + dtype, result, peak, usual,
         usual * card.power_share() * threshold(well_known ? "gemm_slow_share" : "gemm_slow_share_other")});
  }
  if (checks.size() > 1 && is_16_bit(checks[1].title) && checks[0].is_low() && !checks[1].is_low())
    std::swap(checks[0], checks[1]);
  return checks;
}

std::optional<RateCheck> memory_check(const Card& card) {
  const Result* result = card.slowest_kind("kernel", [&card](const Result& r) { return card.is_past_cache(r); });
  if (card.spec == nullptr || result == nullptr) return std::nullopt;
  const double peak = card.spec->memory_gb_s * 1e9;
  const double usual = peak * fitted("memory_share");
  return RateCheck{"Memory", result, peak, usual, usual * card.power_share() * threshold("memory_slow_share")};
}

std::optional<RateCheck> link_check(const Card& card) {
  const PcieLink& link = card.gpu.pcie;
  const auto limit = pcie_limit(link.gen.value_or(0), link.width.value_or(0));
  const Result* result = card.pinned_copy();
  // Copies that outrun the link took another one, as on Grace Hopper, or the link was read while idle.
  if (card.is_integrated() || result == nullptr || !limit || result->value > *limit) return std::nullopt;
  return RateCheck{"PCIe copy", result, *limit, *limit * fitted("pinned_share"), *limit * threshold("pcie_slow_share")};
}

std::vector<RateCheck> rate_checks_of(const Card& card) {
  std::vector<RateCheck> checks = gemm_checks(card);
  for (const auto& check : {memory_check(card), link_check(card)}) {
    if (check) checks.push_back(*check);
  }
  return checks;
}

std::optional<double> usual_copy_rate(const std::optional<int>& gen, const std::optional<int>& width) {
  const auto limit = pcie_limit(gen.value_or(0), width.value_or(0));
  return limit > 0.0 ? std::optional(limit.value_or(0) * fitted("pinned_share")) : std::nullopt;
}

}  // namespace reports
