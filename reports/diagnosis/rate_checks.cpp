#include "reports/diagnosis/rate_checks.h"

#include <algorithm>

#include "reports/gpu/expected_rates.h"
#include "reports/support/thresholds.h"

namespace reports {
namespace {

bool is_steady_soak(const Result& result) {
  return kind_of(result) == MetricKind::soak && text_of(result.params, "load") == "steady";
}

bool is_16_bit(const std::string& dtype) { return dtype.ends_with("16"); }

/// A steady soak also runs GEMMs, and a report from `gpubench soak` has no others.
const Result* best_gemm_or_soak(const Card& card, const std::string& dtype) {
  const Result* gemm = peak_gemm(card, dtype);
  return card.best([&](const Result& result) {
    return &result == gemm || (is_steady_soak(result) && text_of(result.params, "dtype") == dtype);
  });
}

/// Published fp8 results cover only data centre modules.
bool has_gemm_reference(const GpuSpec& spec, const std::string& dtype) {
  return spec.tflops.contains(dtype) && (dtype != "fp8" || spec.form == GpuForm::module);
}

RateCheck gemm_check(const Card& card, const std::string& dtype, const Result& result) {
  const GpuSpec& spec = *card.spec;
  RateCheck check{.title = "GEMM " + dtype, .result = &result, .peak = spec.tflops.at(dtype) * 1e12};
  check.expected = check.peak * expected_gemm_share(spec, dtype);
  if (is_steady_soak(result)) {
    check.title = "Soak " + dtype;
    check.expected *= threshold("soak_gemm_share");
  }
  const bool has_reliable_reference = is_16_bit(dtype) && std::ranges::count(spec.estimated, dtype) == 0;
  const char* slow_share = has_reliable_reference ? "gemm_slow_share" : "gemm_slow_share_other";
  check.minimum = check.expected * card.power_share() * threshold(slow_share);
  return check;
}

/// One slow 16-bit precision does not make the GPU slow if the other is normal.
void put_main_check_first(std::vector<RateCheck>& checks) {
  if (checks.size() < 2 || !is_16_bit(text_of(checks[1].result->params, "dtype"))) return;
  if (checks[0].is_low() && !checks[1].is_low()) std::swap(checks[0], checks[1]);
}

RateCheck memory_check(const Card& card, const std::string& title, const Result* result) {
  const double expected = expected_memory_bandwidth(*card.spec);
  return {.title = title,
          .result = result,
          .peak = card.spec->memory_gb_s * 1e9,
          .expected = expected,
          .minimum = expected * card.power_share() * threshold("memory_slow_share")};
}

}  // namespace

std::vector<RateCheck> gemm_checks(const Card& card) {
  std::vector<RateCheck> checks;
  if (card.spec == nullptr) return checks;
  // No published results give a normal range for fp64 or int8.
  for (const std::string dtype : {"bf16", "fp16", "tf32", "fp32", "fp8"}) {
    if (!has_gemm_reference(*card.spec, dtype)) continue;
    if (const Result* result = best_gemm_or_soak(card, dtype)) checks.push_back(gemm_check(card, dtype, *result));
  }
  put_main_check_first(checks);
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
  const Result* copy = slower_direction_copy(card);
  if (card.is_integrated() || copy == nullptr || !limit) return std::nullopt;
  // A copy that is faster than the link used another one, as on Grace Hopper, or the link was read while idle.
  if (copy->value > *limit) return std::nullopt;
  return RateCheck{.title = "PCIe copy",
                   .result = copy,
                   .peak = *limit,
                   .expected = expected_copy_rate(link.gen, link.width).value_or(0),
                   .minimum = *limit * threshold("pcie_slow_share")};
}

std::vector<RateCheck> rate_checks_of(const Card& card) {
  std::vector<RateCheck> checks = gemm_checks(card);
  for (const RateCheck& check : memory_checks(card)) checks.push_back(check);
  if (const auto check = link_check(card)) checks.push_back(*check);
  return checks;
}

int usable_lanes(const Card& card, int lanes) {
  if (card.spec == nullptr) return lanes;
  return std::min(lanes, card.spec->pcie_width);
}

}  // namespace reports
