#include "reports/diagnosis/rate_checks.h"

#include <algorithm>

#include "reports/gpu/expected_rates.h"
#include "reports/model/figures.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

bool is_steady_soak(const Result& result) {
  return kind_of(result) == MetricKind::soak && text_of(result.params, "load") == "steady";
}

bool is_16_bit(const std::string& dtype) { return dtype.ends_with("16"); }

/// A steady soak is a GEMM too, and the only one in a report of a soak.
const Result* gemm_or_soak(const Card& card, const std::string& dtype) {
  const Result* gemm = peak_gemm(card, dtype);
  return card.best([&](const Result& result) {
    return &result == gemm || (is_steady_soak(result) && text_of(result.params, "dtype") == dtype);
  });
}

RateCheck memory_check(const Card& card, const std::string& title, const Result* result) {
  const double usual = expected_memory_bandwidth(*card.spec);
  return {title, result, card.spec->memory_gb_s * 1e9, usual,
          usual * card.power_share() * threshold("memory_slow_share")};
}

}  // namespace

std::vector<RateCheck> gemm_checks(const Card& card) {
  std::vector<RateCheck> checks;
  if (card.spec == nullptr) return checks;
  const GpuSpec& spec = *card.spec;
  // No published results give a range for fp64 or int8, nor for fp8 outside the data centre.
  for (const std::string dtype : {"bf16", "fp16", "tf32", "fp32", "fp8"}) {
    if (!spec.tflops.contains(dtype) || (dtype == "fp8" && spec.form != GpuForm::module)) continue;
    const Result* result = gemm_or_soak(card, dtype);
    if (result == nullptr) continue;
    const double peak = spec.tflops.at(dtype) * 1e12;
    const double usual =
        peak * expected_gemm_share(spec, dtype) * (is_steady_soak(*result) ? threshold("soak_gemm_share") : 1);
    const bool well_known = is_16_bit(dtype) && std::ranges::count(spec.estimated, dtype) == 0;
    checks.push_back(
        {(is_steady_soak(*result) ? "Soak " : "GEMM ") + dtype, result, peak, usual,
         usual * card.power_share() * threshold(well_known ? "gemm_slow_share" : "gemm_slow_share_other")});
  }
  if (checks.size() > 1 && is_16_bit(checks[1].title) && checks[0].is_low() && !checks[1].is_low())
    std::swap(checks[0], checks[1]);
  return checks;
}

std::vector<RateCheck> memory_checks(const Card& card) {
  const Result* bandwidth = memory_bandwidth(card);
  if (card.spec == nullptr || bandwidth == nullptr) return {};
  std::vector<RateCheck> checks{memory_check(card, "Memory bandwidth", bandwidth)};
  const Result* slowest = slowest_memory_kernel(card);
  const RateCheck kernel = memory_check(card, "Memory " + text_of(slowest->params, "kernel"), slowest);
  if (kernel.is_low() && !checks.front().is_low()) checks.push_back(kernel);
  return checks;
}

std::optional<RateCheck> link_check(const Card& card) {
  const PcieLink& link = card.gpu.pcie;
  const auto limit = pcie_limit(link.gen.value_or(0), link.width.value_or(0));
  const Result* result = slower_direction_copy(card);
  // Copies that outrun the link took another one, as on Grace Hopper, or the link was read while idle.
  if (card.is_integrated() || result == nullptr || !limit || result->value > *limit) return std::nullopt;
  return RateCheck{"PCIe copy", result, *limit, expected_copy_rate(link.gen, link.width).value_or(0),
                   *limit * threshold("pcie_slow_share")};
}

std::vector<RateCheck> rate_checks_of(const Card& card) {
  std::vector<RateCheck> checks = gemm_checks(card);
  for (const RateCheck& check : memory_checks(card)) checks.push_back(check);
  if (const auto check = link_check(card)) checks.push_back(*check);
  return checks;
}

}  // namespace reports
