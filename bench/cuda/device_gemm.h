#pragma once

#include <string_view>
#include <vector>

#include "bench/cuda/card.h"
#include "bench/worker/gemm_check.h"
#include "kernels/cuda/matmul.h"

// A GEMM on a card, and its verification.
namespace bench::gpu {

struct Precision {
  const char* name;
  kernels::cuda::MatmulTypes types;
  double min_capability;
  /// The default m, n and k: large enough to saturate the fastest card, and small enough for the slowest.
  int64_t default_size;
  /// Tensor cores truncate as they add, and split-K partial sums may be added in the output type.
  Tolerance tolerance;
};

std::vector<Precision> precisions();
/// The name must be that of one of `precisions()`.
Precision precision_named(std::string_view name);

/// The precision that the card would train in, which also draws the most power.
Precision training_precision(const Card& card);

/// A matrix of normally distributed values: zeros would draw less power and overstate throughput.
/// It repeats a block that the host keeps, so the reference never relies on what the card holds.
class RandomMatrix {
 public:
  RandomMatrix(const kernels::cuda::Stream& stream, cudaDataType type, int64_t elements, unsigned seed);

  const std::byte* data() const { return device_.data(); }
  long double operator[](int64_t index) const { return values_[static_cast<size_t>(index) % kBlock]; }

 private:
  // A prime factor keeps the rows different from one another.
  static constexpr size_t kBlock = size_t{16381} * 8;
  std::vector<double> values_;
  kernels::cuda::DeviceBuffer device_;
};

/// A GEMM's matrices on the card, and cuBLASLt's algorithms for it. The card and the library must outlive it.
class DeviceGemm {
 public:
  DeviceGemm(const Card& card, const kernels::cuda::BlasLt& library, const Precision& precision, const Shape& shape,
             int max_candidates);

  size_t candidates() const { return candidates_.size(); }
  const kernels::cuda::DeviceBuffer& result() const { return result_; }

  /// Queues it on the card's stream, into `result()` or another array of that size.
  void enqueue(size_t candidate) const { enqueue(candidate, result_); }
  void enqueue(size_t candidate, const kernels::cuda::DeviceBuffer& into) const;
  /// So that a GEMM that never ran cannot pass verification with an earlier result.
  void poison_result() const { card_.stream().poison(result_.data(), result_.size()); }
  /// Throws WrongResult unless sampled elements of `result()` match sums on the host.
  void verify(Measurement& measurement) const;

 private:
  const Card& card_;
  Precision precision_;
  Shape shape_;
  kernels::cuda::Matmul matmul_;
  std::vector<cublasLtMatmulAlgo_t> candidates_;
  RandomMatrix a_, b_;
  kernels::cuda::DeviceBuffer result_;
};

size_t bytes_needed(const kernels::cuda::MatmulTypes& types, const Shape& shape);

/// The precision's default square shape, halved until that and `more_results` further results fit on the card.
Shape square_that_fits(const Card& card, const Precision& precision, size_t more_results = 0);

struct AlgorithmChoice {
  int64_t fastest = 0;
  int64_t tried = 0;
};

/// Times two of cuBLASLt's algorithms, and more until `seconds` have passed. Its first choice is not always fastest.
AlgorithmChoice fastest_algorithm(size_t candidates, double seconds, const std::function<double(size_t)>& time_of);

}  // namespace bench::gpu
