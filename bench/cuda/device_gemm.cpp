#include "bench/cuda/device_gemm.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <random>

#include "kernels/cuda/elements.h"

namespace bench::gpu {

using namespace kernels::cuda;

namespace {

/// Wide enough to use the few values that the narrow types have.
float standard_deviation_for(cudaDataType type) {
  if (type == CUDA_R_8I) return 40;
  if (type == kFp4) return 2;
  return 1;
}

}  // namespace

std::vector<Precision> precisions() {
  // Name, cuBLASLt's types, lowest compute capability, default size, tolerance.
  return {{"fp64", {CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, CUDA_R_64F}, 0, 2048, {1e-15, 1e-11}},
          {"fp32", {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, CUDA_R_32F}, 0, 4096, {1e-6, 3e-4}},
          {"tf32", {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F}, 8.0, 8192, {2e-3, 5e-3}},
          {"fp16", {CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F, CUDA_R_32F}, 0, 8192, {2e-3, 1e-2}},
          {"bf16", {CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F}, 8.0, 8192, {8e-3, 3e-2}},
          {"fp8", {CUDA_R_8F_E4M3, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F}, 8.9, 8192, {2e-2, 6e-2}},
          {"mxfp8",
           {CUDA_R_8F_E4M3, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F, BlockScale::e8m0_for_32},
           10,
           8192,
           {2e-2, 6e-2}},
          {"fp4", {kFp4, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUDA_R_32F, BlockScale::e4m3_for_16}, 10, 8192, {2e-2, 6e-2}},
          {"int8", {CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, CUDA_R_32I}, 6.1, 8192, {0, 0}}};
}

Precision precision_named(std::string_view name) {
  const std::vector<Precision> all = precisions();
  return *std::ranges::find(all, name, &Precision::name);
}

Precision training_precision(const Card& card) {
  const double capability = card.facts().compute_capability.value_or(0);
  if (capability >= 8) return precision_named("bf16");
  if (capability >= 7) return precision_named("fp16");
  return precision_named("fp32");
}

RandomMatrix::RandomMatrix(const Stream& stream, cudaDataType type, int64_t elements, unsigned seed)
    : values_(kBlock), device_(array_bytes(type, static_cast<size_t>(elements))) {
  std::minstd_rand random(seed);
  std::normal_distribution<float> normal(0, standard_deviation_for(type));
  for (double& value : values_) value = std::clamp(normal(random), -127.0F, 127.0F);
  std::vector<std::byte> block = encode_array(type, values_);
  block.resize(std::min(block.size(), device_.size()));
  stream.upload(device_.data(), block);
  for (size_t filled = block.size(); filled < device_.size(); filled *= 2) {
    stream.copy_on_device(device_.data() + filled, device_.data(), std::min(filled, device_.size() - filled));
  }
  stream.wait();
}

DeviceGemm::DeviceGemm(const Card& card, const BlasLt& library, const Precision& precision, const Shape& shape,
                       int max_candidates)
    : card_(card),
      precision_(precision),
      shape_(shape),
      matmul_(library, precision.types, {shape.m, shape.n, shape.k}),
      candidates_(matmul_.candidates(max_candidates)),
      a_(card.stream(), precision.types.input, shape.m * shape.k, 1),
      b_(card.stream(), precision.types.input, shape.n * shape.k, 2),
      result_(array_bytes(precision.types.output, static_cast<size_t>(shape.m * shape.n))) {}

void DeviceGemm::enqueue(size_t candidate, const DeviceBuffer& into) const {
  matmul_.enqueue(card_.stream(), candidates_[candidate], a_.data(), b_.data(), into.data());
}

void DeviceGemm::verify(Measurement& measurement) const {
  const std::vector<Position> positions = sample_positions(shape_);
  const size_t size = element_bytes(precision_.types.output);
  const PinnedBuffer found(positions.size() * size);
  for (size_t i = 0; i < positions.size(); ++i) {
    const auto index = static_cast<size_t>(positions[i].column * shape_.m + positions[i].row);
    card_.stream().download(found.bytes().subspan(i * size, size), result_.data() + index * size);
  }
  card_.stream().wait();
  const double scale = precision_.types.block_scale == BlockScale::none ? 1 : kBlockScaleA * kBlockScaleB;
  for (size_t i = 0; i < positions.size(); ++i) {
    const Position& at = positions[i];
    const auto term = [&](int64_t j) { return scale * a_[at.row * shape_.k + j] * b_[at.column * shape_.k + j]; };
    const std::string problem = check_element(at, decode_element(precision_.types.output, &found.bytes()[i * size]),
                                              shape_.k, term, precision_.tolerance);
    measurement.verify(problem.empty(), problem);
  }
}

size_t bytes_needed(const MatmulTypes& types, const Shape& shape) {
  return array_bytes(types.input, static_cast<size_t>((shape.m + shape.n) * shape.k)) +
         static_cast<size_t>(shape.m * shape.n) * element_bytes(types.output);
}

AlgorithmChoice fastest_algorithm(size_t candidates, double seconds, const std::function<double(size_t)>& time_of) {
  std::vector<double> times;
  std::exception_ptr rejection;
  Stopwatch watch;
  while (times.size() < candidates && (times.size() < 2 || watch.seconds() < seconds)) {
    try {
      times.push_back(time_of(times.size()));
    } catch (const CudaError&) {
      throw;
    } catch (const std::runtime_error&) {
      // cuBLASLt may reject an algorithm that it suggested.
      rejection = std::current_exception();
      times.push_back(INFINITY);
    }
    // The first may have warmed the card up.
    if (times.size() == 1) watch.lap();
  }
  if (std::isinf(std::ranges::min(times))) std::rethrow_exception(rejection);
  return {std::ranges::min_element(times) - times.begin(), std::ssize(times)};
}

Shape square_that_fits(const Card& card, const Precision& precision, size_t more_results) {
  const auto bytes = [&](int64_t side) {
    return bytes_needed(precision.types, {side, side, side}) +
           more_results * static_cast<size_t>(side * side) * element_bytes(precision.types.output);
  };
  int64_t side = precision.default_size;
  while (side > 512 && bytes(side) > card.usable_memory()) side /= 2;
  return {side, side, side};
}

}  // namespace bench::gpu
