#include "planner/workload/rates.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "planner/catalog/constants.h"
#include "planner/workload/fitted.h"
#include "planner/workload/same_digits.h"

namespace planner {
namespace {

/// The rates that scale with the core clock.
constexpr std::array kClockBoundRates{
    &CardRates::fp32,   &CardRates::tf32, &CardRates::half,       &CardRates::fp8,
    &CardRates::int8,   &CardRates::fp4,  &CardRates::llama_half, &CardRates::llama_quantised,
    &CardRates::cycles, &CardRates::clock};

/// An SM with 128 lanes, and the tensor cores that most generations put beside them.
constexpr double kFp32FlopPerCycle = 256;
constexpr double kHalfFlopPerCycle = 1024;

// Compute capabilities.
constexpr double kVolta = 7;
constexpr double kAmpere = 8;

/// The fraction of their peak that tensor cores sustain. They are power-limited, so it falls as TFLOPS per watt rise.
double tensor_share(double half_tflops, double watts, double unthrottled_share) {
  return unthrottled_share / (1 + fitted().gemm_power_drag * half_tflops / watts);
}

/// llama.cpp's 16-bit matmul rate, given the sustained GEMM rate and the SM cycles per second.
double llama_half_rate(double half, double cycles) {
  return 1 / (fitted().of(Backend::cuda).half_compute / half + 1 / (fitted().half_flop_per_cycle * cycles));
}

/// The same for quantised weights, which are multiplied on the matrix units, and unpacked and scaled on the other
/// cores.
double llama_unpacking_rate(double matrix_rate, double cycles, Backend backend) {
  const BackendFit& fit = fitted().of(backend);
  return 1 / (fit.int8_compute / matrix_rate + 1 / (fit.int8_flop_per_cycle * cycles));
}

/// llama.cpp accumulates in fp16, which GeForce cards do at full rate.
double modelled_llama_half_rate(const reports::GpuSpec& spec, double cycles) {
  double tflops = spec.tflops.at("fp16");
  if (spec.half_rate_accumulate) tflops *= 2;
  const double share = tensor_share(tflops, spec.tdp_w, fitted().gemm_top_full_rate);
  return llama_half_rate(tflops * 1e12 * share, cycles * share);
}

double llama_quantised_rate(const CardRates& rates, double compute_capability, double cycles) {
  const Fitted& fit = fitted();
  if (compute_capability < kVolta) return rates.fp32 / fit.dp4a_compute;
  const double cycle_penalty = compute_capability < kAmpere ? fit.pre_ampere_cycles : 1;
  return llama_unpacking_rate(rates.int8, cycles / cycle_penalty, Backend::cuda);
}

double modelled_fp32_rate(const reports::GpuSpec& spec) {
  const double peak = spec.tflops.at("fp32") * 1e12;
  // From compute capability 8.6 on, half of the fp32 lanes also do the integer work.
  if (spec.compute_capability > 8.5) return peak * fitted().fp32_share_dual_issue;
  return peak * fitted().fp32_share;
}

Backend backend_of(const reports::GpuSpec& spec) {
  constexpr std::array kByVendor{Backend::cuda, Backend::amd, Backend::intel, Backend::metal};
  return kByVendor.at(static_cast<size_t>(spec.vendor));
}

/// Other makers' chips, whose compute capability is 0, count an SM for each 128 lanes.
double sm_cycles_per_second(const reports::GpuSpec& spec) {
  if (spec.compute_capability < kVolta || !spec.sms) return spec.tflops.at("fp32") * 1e12 / kFp32FlopPerCycle;
  return *spec.sms * 1e6 * spec.boost_mhz;
}

std::optional<CardRates> modelled_rates(const reports::GpuSpec& spec) {
  const Fitted& fit = fitted();
  if (!spec.tflops.contains("fp16") || !spec.tflops.contains("fp32")) return std::nullopt;
  const double unthrottled_share = spec.half_rate_accumulate ? fit.gemm_top_half_rate : fit.gemm_top_full_rate;
  const double share = tensor_share(spec.tflops.at("fp16"), spec.tdp_w, unthrottled_share);
  const auto sustained = [&](const char* precision, double fallback) {
    const auto peak = spec.tflops.find(precision);
    if (peak == spec.tflops.end()) return fallback;
    return peak->second * 1e12 * share;
  };
  CardRates rates{
      .fp32 = modelled_fp32_rate(spec), .backend = backend_of(spec), .compute_capability = spec.compute_capability};
  rates.tf32 = sustained("tf32", rates.fp32);
  rates.half = sustained("fp16", 0);
  rates.fp8 = sustained("fp8", rates.half);
  rates.int8 = sustained("int8", rates.half);
  rates.fp4 = sustained("fp4", rates.half);
  rates.cycles = sm_cycles_per_second(spec);
  rates.clock = spec.boost_mhz * 1e6;
  rates.memory = spec.memory_gb_s * 1e9 * fit.memory_share;
  if (!spec.unified_gb.empty()) rates.memory *= fit.unified_memory_share;
  if (rates.backend == Backend::cuda) {
    rates.llama_quantised = llama_quantised_rate(rates, spec.compute_capability, rates.cycles * share);
    rates.llama_half = modelled_llama_half_rate(spec, rates.cycles);
  } else {
    rates.llama_quantised = llama_unpacking_rate(spec.tflops.at("fp16") * 1e12, rates.cycles, rates.backend);
    rates.llama_half = rates.llama_quantised / fit.of(rates.backend).half_compute;
  }
  return rates;
}

/// For a card that the catalog lacks. Assumes Ampere or later, and the 16-bit rate for all narrower precisions.
std::optional<CardRates> unlisted_rates(const MeasuredRates& measured) {
  if (!measured.gemm || !measured.memory) return std::nullopt;
  const double half = *measured.gemm;
  const double cycles = measured.cycles.value_or(half / kHalfFlopPerCycle);
  CardRates rates{.fp32 = std::min(half, cycles * kFp32FlopPerCycle * fitted().fp32_share_dual_issue),
                  .tf32 = half / 2,
                  .half = half,
                  .fp8 = half,
                  .int8 = half,
                  .fp4 = half,
                  .llama_half = llama_half_rate(half, cycles),
                  .cycles = cycles};
  rates.llama_quantised = llama_quantised_rate(rates, kAmpere, cycles);
  return rates;
}

void apply_measured(const MeasuredRates& measured, CardRates& rates) {
  if (measured.gemm) {
    // A slow GEMM means a low clock, which slows every kernel. A fast one says less about the others.
    rates = rates.at_clock(std::min(1.0, *measured.gemm / rates.half));
    rates.half = *measured.gemm;
  }
  for (const auto& [name, rate] : {std::pair("fp32", &CardRates::fp32), std::pair("tf32", &CardRates::tf32),
                                   std::pair("fp8", &CardRates::fp8), std::pair("int8", &CardRates::int8)}) {
    if (const auto found = measured.other_gemms.find(name); found != measured.other_gemms.end())
      rates.*rate = found->second;
  }
  rates.memory = measured.memory.value_or(rates.memory);
}

}  // namespace

double CardRates::gemm(Precision precision) const {
  switch (precision) {
    case Precision::fp32:
      return fp32;
    case Precision::tf32:
      return tf32;
    case Precision::fp8:
      return fp8;
    case Precision::int8:
      return int8;
    case Precision::fp4:
    case Precision::nvfp4:
      return fp4;
    default:
      return half;
  }
}

CardRates CardRates::at_clock(double share) const {
  CardRates slowed = *this;
  for (const auto rate : kClockBoundRates) slowed.*rate *= share;
  return slowed;
}

CardRates slower_of(const CardRates& a, const CardRates& b) {
  CardRates slower{.memory = std::min(a.memory, b.memory),
                   .backend = std::max(a.backend, b.backend),
                   .compute_capability = std::min(a.compute_capability, b.compute_capability)};
  for (const auto rate : kClockBoundRates) slower.*rate = std::min(a.*rate, b.*rate);
  return slower;
}

bool applies_to(const std::optional<MeasuredRates>& measured, const Part& card) {
  if (!measured) return false;
  if (card.spec != nullptr) return card.spec == measured->spec;
  return card.name == measured->name;
}

std::optional<CardRates> rates_of(const Part& card, const std::optional<MeasuredRates>& measured) {
  std::optional<CardRates> rates;
  if (card.spec != nullptr) rates = modelled_rates(*card.spec);
  if (!applies_to(measured, card)) return rates;
  if (!rates) rates = unlisted_rates(*measured);
  if (rates) apply_measured(*measured, *rates);
  return rates;
}

CardRates host_rates(const HostMemory& ram, const std::optional<double>& cores) {
  const BackendFit& fit = fitted().of(Backend::cpu);
  const double cycles = cores.value_or(constants().host_cores) * constants().cpu_ghz * 1e9;
  const double peak_rate = ram.peak_rate.value_or(constants().ram_gb_s * 1e9);
  const double quantised = fit.int8_flop_per_cycle * cycles;
  const double half = quantised / fit.half_compute;
  return {.fp32 = half,
          .tf32 = half,
          .half = half,
          .llama_half = half,
          .llama_quantised = quantised,
          .cycles = cycles,
          .memory = ram.measured_rate.value_or(peak_rate * fitted().ram_share),
          .backend = Backend::cpu};
}

double clock_under_cap(double power_share) {
  if (power_share >= 1) return 1;
  return rounded_pow(power_share, fitted().power_cap_exponent);
}

}  // namespace planner
