

#include "bench/gpu/product.h"
#include "bench/gpu/tasks.h"
#include "bench/harness/gemm_check.h"
#include "kernels/cuda/elements.h"
#include "kernels/cuda/matmul.h"
#include "kernels/errors.h"

namespace bench::gpu {
namespace {

using namespace kernels::cuda;

Measurement measure_product(Card& card, const BlasLt& library, const Precision& precision, const Shape& shape,
                            Mode mode) {
  if (card.facts().compute_capability < precision.least_capability)
    throw kernels::Unavailable("the card has no hardware for it");
  if (bytes_needed(precision.types, shape) > card.usable_memory())
    throw kernels::Unavailable("not enough free GPU memory for this shape");
  const Matmul matmul(library, precision.types, {shape.m, shape.n, shape.k});
  const auto candidates = matmul.candidates(by_mode(mode, 3, 5, 12));
  const RandomMatrix a(card.stream(), precision.types.input, shape.m * shape.k, 1);
  const RandomMatrix b(card.stream(), precision.types.input, shape.n * shape.k, 2);
  const DeviceBuffer d(static_cast<size_t>(shape.m * shape.n) * element_bytes(precision.types.output));
  const auto operation = [&](size_t candidate) -> Operation {
    return [&, candidate] { matmul.enqueue(card.stream(), candidates[candidate], a.data(), b.data(), d.data()); };
  };

  const Sampling sampling = sampling_for(mode, 1.5);
  const auto [fastest, tried] = fastest_of(candidates.size(), 2 * sampling.budget, [&](size_t candidate) {
    card.warm_up_once(operation(candidate), by_mode(mode, 0.2, 1.0, 10.0));
    return card.time_operation(operation(candidate), sampling.sample / 2);
  });

  card.stream().spoil(d.data(), d.size());
  Measurement measurement = card.measure_operation(sampling, gemm_flop(shape), operation(static_cast<size_t>(fastest)));
  verify_product(card, precision, shape, a, b, d, measurement);
  measurement.details = {{"cublaslt", BlasLt::version()}, {"candidates", tried}, {"chosen", fastest}};
  return measurement;
}

std::vector<Shape> shapes_for(const Card& card, const Precision& precision, const Settings& settings) {
  if (!settings.shapes.empty()) return settings.shapes;
  std::vector<Shape> shapes{square_that_fits(card, precision)};
  // The two products of a Llama 3 8B feed-forward layer, on 4,096 tokens.
  const bool for_transformers = element_bytes(precision.types.input) <= 2;
  const bool main_training_type =
      precision.name == std::string_view(card.facts().compute_capability >= 8.0 ? "bf16" : "fp16");
  if (by_mode(settings.mode, main_training_type, for_transformers, true)) shapes.push_back({14336, 4096, 4096});
  if (by_mode(settings.mode, false, main_training_type, true)) shapes.push_back({4096, 4096, 14336});
  // Cards with slow fp64 would take seconds over each of them.
  if (precision.types.input == CUDA_R_64F) shapes.resize(1);
  return shapes;
}

}  // namespace

void gemm(const Job& job) {
  Card card(job);
  try {
    BlasLt::version();
  } catch (const kernels::Unavailable& error) {
    send({.finding = reports::Finding{
              "cublas_missing", reports::Severity::warning, std::nullopt,
              "cuBLAS is missing, so the cards' arithmetic was not tested: " + std::string(error.what()) + ".",
              "Install that wheel, or a CUDA toolkit of that version."}});
    throw;
  }
  const BlasLt library;
  if (card.facts().compute_capability >= 10.0 && CUDART_VERSION < 12080)
    throw kernels::Unavailable("this card needs a build with CUDA 12.8 or later");
  std::vector<Case> cases;
  for (const Precision& precision : precisions()) {
    if (!is_wanted(job.settings, precision.name)) continue;
    for (const Shape& shape : shapes_for(card, precision, job.settings)) {
      cases.push_back({gemm_params(precision.name, shape), [&, precision, shape] {
                         return measure_product(card, library, precision, shape, job.settings.mode);
                       }});
    }
  }
  run_cases(job, "gemm", "FLOP/s", cases);
}

}  // namespace bench::gpu
