#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/benchmarks/gemm/gpu_sustained.h"
#include "bench/benchmarks/gemm/options.h"
#include "bench/cuda/card.h"
#include "bench/cuda/product.h"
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

Operation by_candidate(const Product& product, size_t candidate) {
  return [&product, candidate] { product.enqueue(candidate); };
}

/// From a small product's rate. Zero for a product that is too small to be slow.
double estimated_seconds(Card& card, const BlasLt& library, const Precision& precision, const Shape& shape) {
  constexpr Shape kTrial{1024, 1024, 2048};
  if (gemm_flop(shape) <= gemm_flop(kTrial)) return 0;
  const Product trial(card, library, precision, kTrial, 2);
  double seconds = INFINITY;
  fastest_of(trial.candidates(), 0, [&](size_t candidate) {
    return seconds = std::min(seconds, card.time_operation(by_candidate(trial, candidate), 1e-3));
  });
  return seconds * gemm_flop(shape) / gemm_flop(kTrial);
}

/// Most cards take 64 times as long in fp64 as in fp32, and a minute in one call looks like a hang.
double most_flop_for(const Precision& precision, const Settings& settings, double flop_per_second) {
  const bool usual_shapes = gemm_options(settings).shapes.empty();
  const double seconds = usual_shapes ? by_mode(settings.mode, 0.3, 0.3, 3.0) : by_mode(settings.mode, 0.5, 3.0, 15.0);
  // The verdict judges no smaller product, so the slowest cards would escape it.
  const double judged = precision.types.input == CUDA_R_64F ? 0 : 2 * reports::kLargeGemmVolume;
  return std::max(seconds * flop_per_second, judged);
}

/// Halves the longest side until the product has no more work than that.
Shape shrunk_to(double most_flop, Shape shape) {
  while (gemm_flop(shape) > most_flop && std::max({shape.m, shape.n, shape.k}) >= 1024) {
    int64_t& longest = *std::ranges::max({&shape.m, &shape.n, &shape.k}, {}, [](const int64_t* side) { return *side; });
    longest = longest / 64 * 32;
  }
  return shape;
}

Measurement measure_product(Card& card, const BlasLt& library, const Precision& precision, const Shape& shape,
                            Mode mode, const Hold& hold) {
  if (bytes_needed(precision.types, shape) > card.usable_memory())
    throw kernels::Unavailable("not enough free GPU memory for this shape");
  const Product product(card, library, precision, shape, by_mode(mode, 3, 8, 16));
  const Sampling sampling = sampling_for(mode, 1.5);
  const auto [fastest, tried] = fastest_of(product.candidates(), 2 * sampling.budget, [&](size_t candidate) {
    card.warm_up_once(by_candidate(product, candidate), by_mode(mode, 0.2, 1.0, 10.0));
    return card.time_operation(by_candidate(product, candidate), sampling.sample / 2);
  });
  product.poison_result();
  Measurement measurement = measure_burst_and_sustained(card, mode, hold, gemm_flop(shape),
                                                        by_candidate(product, static_cast<size_t>(fastest)));
  product.verify(measurement);
  measurement.details.insert({{"cublaslt", library.version()}, {"candidates", tried}, {"chosen", fastest}});
  return measurement;
}

Measurement measure_case(Card& card, const BlasLt& library, const Precision& precision, const Shape& asked,
                         const Settings& settings, const Hold& hold) {
  if (card.facts().compute_capability < precision.least_capability)
    throw kernels::Unavailable("the card has no hardware for it");
  const double seconds = estimated_seconds(card, library, precision, asked);
  const Shape shape =
      seconds > 0 ? shrunk_to(most_flop_for(precision, settings, gemm_flop(asked) / seconds), asked) : asked;
  Measurement measurement = measure_product(card, library, precision, shape, settings.mode, hold);
  if (gemm_flop(shape) == gemm_flop(asked)) return measurement;
  measurement.params = gemm_params(precision.name, shape);
  measurement.details["remark"] = fmt::format("{}x{}x{} would take about {} a product", asked.m, asked.n, asked.k,
                                              reports::format_quantity(seconds, "s"));
  return measurement;
}

std::vector<Shape> shapes_for(const Card& card, const Precision& precision, const Settings& settings) {
  if (std::vector<Shape> asked = gemm_options(settings).shapes; !asked.empty()) return asked;
  std::vector<Shape> shapes{square_that_fits(card, precision)};
  // The two products of a Llama 3 8B feed-forward layer, on 4,096 tokens.
  const bool for_transformers = array_bytes(precision.types.input, 1) <= 2;
  const bool main_training_type =
      precision.name == std::string_view(card.facts().compute_capability >= 8.0 ? "bf16" : "fp16");
  if (by_mode(settings.mode, main_training_type, for_transformers, true)) shapes.push_back({14336, 4096, 4096});
  if (by_mode(settings.mode, false, main_training_type, true)) shapes.push_back({4096, 4096, 14336});
  // Cards with slow fp64 would take seconds over each of them.
  if (precision.types.input == CUDA_R_64F) shapes.resize(1);
  return shapes;
}

/// The precision that draws most comes first, since the card is warmed up on it.
std::vector<Precision> precisions_for(const Card& card, const Settings& settings) {
  const std::vector<std::string> asked = gemm_options(settings).dtypes;
  std::vector<Precision> chosen = precisions();
  std::erase_if(chosen, [&](const Precision& precision) {
    if (!asked.empty()) return std::ranges::count(asked, precision.name) == 0;
    // Older cards would only skip these.
    return precision.types.block_scale != BlockScale::none &&
           card.facts().compute_capability < precision.least_capability;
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
              "No cuBLAS could be used, so the cards' arithmetic was not tested: " + std::string(error.what()) + ".",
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
                                             hold_for(job.settings, cases.size()));
                       }});
    }
  }
  if (job.settings.cases == CaseSelection::first) cases.resize(1);
  if (job.settings.cases == CaseSelection::rest) cases.erase(cases.begin());
  run_cases(job, cases);
}

}  // namespace bench::gpu
