#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/benchmarks/gemm/gpu_sustained.h"
#include "bench/benchmarks/gemm/options.h"
#include "bench/cuda/card.h"
#include "bench/cuda/device_gemm.h"
#include "bench/worker/gemm_check.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "kernels/cuda/elements.h"
#include "kernels/cuda/matmul.h"
#include "reports/model/figures.h"
#include "reports/support/units.h"

namespace bench::gpu {
namespace {

using namespace kernels::cuda;

Operation by_candidate(const DeviceGemm& matmul, size_t candidate) {
  return [&matmul, candidate] { matmul.enqueue(candidate); };
}

/// Extrapolates from the rate of a small GEMM. Zero for a shape that is too small to be slow.
double estimated_seconds(Card& card, const BlasLt& library, const Precision& precision, const Shape& shape) {
  constexpr Shape kSmallShape{1024, 1024, 2048};
  if (gemm_flop(shape) <= gemm_flop(kSmallShape)) return 0;
  const DeviceGemm small(card, library, precision, kSmallShape, 2);
  double seconds = INFINITY;
  fastest_algorithm(small.candidates(), 0, [&](size_t candidate) {
    seconds = std::min(seconds, card.time_operation(by_candidate(small, candidate), 1e-3));
    return seconds;
  });
  return seconds * gemm_flop(shape) / gemm_flop(kSmallShape);
}

/// How long one GEMM may take. Most cards are 64 times slower in fp64 than in fp32, and a call that takes a minute
/// looks like a hang.
double max_seconds_per_gemm(const Settings& settings) {
  if (gemm_options(settings).shapes.empty()) return by_mode(settings.mode, 0.3, 0.3, 3.0);
  return by_mode(settings.mode, 0.5, 3.0, 15.0);
}

double max_flop_for(const Precision& precision, const Settings& settings, double flop_per_second) {
  // The verdict ignores smaller GEMMs, so shrinking further would let the slowest cards escape it.
  const double min_flop = precision.types.input == CUDA_R_64F ? 0 : 2 * reports::kLargeGemmVolume;
  return std::max(max_seconds_per_gemm(settings) * flop_per_second, min_flop);
}

/// Halves the longest side until the GEMM takes at most `max_flop`.
Shape shrunk_to(double max_flop, Shape shape) {
  while (gemm_flop(shape) > max_flop && std::max({shape.m, shape.n, shape.k}) >= 1024) {
    int64_t& longest = *std::ranges::max({&shape.m, &shape.n, &shape.k}, {}, [](const int64_t* side) { return *side; });
    longest = longest / 64 * 32;
  }
  return shape;
}

Measurement measure_gemm(Card& card, const BlasLt& library, const Precision& precision, const Shape& shape, Mode mode,
                         const SustainedTiming& timing) {
  if (bytes_needed(precision.types, shape) > card.usable_memory())
    throw kernels::Unavailable("not enough free VRAM for this shape");
  const DeviceGemm matmul(card, library, precision, shape, by_mode(mode, 3, 8, 16));
  const Sampling sampling = sampling_for(mode, 1.5);
  const auto [fastest, tried] = fastest_algorithm(matmul.candidates(), 2 * sampling.budget, [&](size_t candidate) {
    card.warm_up_once(by_candidate(matmul, candidate), by_mode(mode, 0.2, 1.0, 10.0));
    return card.time_operation(by_candidate(matmul, candidate), sampling.sample / 2);
  });
  matmul.poison_result();
  Measurement measurement = measure_burst_and_sustained(card, mode, timing, gemm_flop(shape),
                                                        by_candidate(matmul, static_cast<size_t>(fastest)));
  matmul.verify(measurement);
  measurement.details.insert({{"cublaslt", library.version()}, {"candidates", tried}, {"chosen", fastest}});
  return measurement;
}

Measurement measure_case(Card& card, const BlasLt& library, const Precision& precision, const Shape& requested,
                         const Settings& settings, const SustainedTiming& timing) {
  if (card.facts().compute_capability < precision.min_capability)
    throw kernels::Unavailable("the card has no hardware for this precision");
  const double seconds = estimated_seconds(card, library, precision, requested);
  Shape shape = requested;
  if (seconds > 0) shape = shrunk_to(max_flop_for(precision, settings, gemm_flop(requested) / seconds), requested);
  Measurement measurement = measure_gemm(card, library, precision, shape, settings.mode, timing);
  if (gemm_flop(shape) == gemm_flop(requested)) return measurement;
  measurement.params = gemm_params(precision.name, shape);
  measurement.details["remark"] = fmt::format("{}x{}x{} would take about {} per GEMM", requested.m, requested.n,
                                              requested.k, reports::format_quantity(seconds, "s"));
  return measurement;
}

std::vector<Shape> shapes_for(const Card& card, const Precision& precision, const Settings& settings) {
  if (std::vector<Shape> requested = gemm_options(settings).shapes; !requested.empty()) return requested;
  std::vector<Shape> shapes{square_that_fits(card, precision)};
  // The two GEMMs of a Llama 3 8B feed-forward layer, on 4,096 tokens.
  const bool for_transformers = array_bytes(precision.types.input, 1) <= 2;
  // A 16-bit type even on cards that train in fp32, so that their cases match those of saved reports.
  const bool main_training_type =
      precision.name == std::string_view(card.facts().compute_capability >= 8.0 ? "bf16" : "fp16");
  if (by_mode(settings.mode, main_training_type, for_transformers, true)) shapes.push_back({14336, 4096, 4096});
  if (by_mode(settings.mode, false, main_training_type, true)) shapes.push_back({4096, 4096, 14336});
  // Cards with slow fp64 would take seconds over each of them.
  if (precision.types.input == CUDA_R_64F) shapes.resize(1);
  return shapes;
}

/// The precision that draws the most power comes first, since the card is warmed up on it.
std::vector<Precision> precisions_for(const Card& card, const Settings& settings) {
  const std::vector<std::string> requested = gemm_options(settings).dtypes;
  std::vector<Precision> chosen = precisions();
  std::erase_if(chosen, [&](const Precision& precision) {
    if (!requested.empty()) return std::ranges::count(requested, precision.name) == 0;
    // Older cards would only skip these.
    return precision.types.block_scale != BlockScale::none &&
           card.facts().compute_capability < precision.min_capability;
  });
  const std::string_view first = training_precision(card).name;
  std::ranges::stable_sort(chosen, {}, [first](const Precision& precision) {
    return std::pair(precision.name != first, precision.types.input == CUDA_R_64F);
  });
  return chosen;
}

BlasLt load_cublas(const Card& card) {
  try {
    return BlasLt(card.facts().compute_capability.value_or(0));
  } catch (const kernels::Unavailable& error) {
    send({.finding = reports::Finding{
              "cublas_missing", reports::Severity::warning, std::nullopt,
              "No cuBLAS could be used, so GEMM was not measured on the GPUs: " + std::string(error.what()) + ".",
              "Install that wheel, or a CUDA toolkit of that version."}});
    throw;
  }
}

}  // namespace

void gemm(const Job& job) {
  Card card(job);
  const BlasLt library = load_cublas(card);
  std::vector<Case> cases;
  for (const Precision& precision : precisions_for(card, job.settings)) {
    for (const Shape& shape : shapes_for(card, precision, job.settings)) {
      cases.push_back({gemm_params(precision.name, shape), [&, precision, shape] {
                         return measure_case(card, library, precision, shape, job.settings,
                                             sustained_timing(job.settings, cases.size()));
                       }});
    }
  }
  if (job.settings.cases == CaseSelection::first) cases.resize(1);
  if (job.settings.cases == CaseSelection::rest) cases.erase(cases.begin());
  run_cases(job, cases);
}

}  // namespace bench::gpu
