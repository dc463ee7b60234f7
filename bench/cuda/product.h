#pragma once

#include <string_view>
#include <vector>

#include "bench/cuda/card.h"
#include "bench/worker/gemm_check.h"
#include "kernels/cuda/matmul.h"

// A matrix product on a card, and its check.
namespace bench::gpu {

struct Precision {
  const char* name;
  kernels::cuda::MatmulTypes types;
  double least_capability;
  /// Large enough to fill the biggest card, and small enough for the slowest.
  int64_t square;
  /// Tensor cores truncate as they add, and split products may be summed in the output type.
  Tolerance tolerance;
};

std::vector<Precision> precisions();
/// The name must be one of theirs.
Precision precision_named(std::string_view name);

/// The one that the card trains in, which loads it fully.
Precision training_precision(const Card& card);

/// A matrix of normally distributed values: zeros would draw less power and flatter the card.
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

/// A product's arrays on the card, and cuBLASLt's ways to compute it. The card and the library must outlive it.
class Product {
 public:
  Product(const Card& card, const kernels::cuda::BlasLt& library, const Precision& precision, const Shape& shape,
          int most_candidates);

  size_t candidates() const { return candidates_.size(); }
  const kernels::cuda::DeviceBuffer& result() const { return result_; }

  /// Queues it on the card's stream, into `result()` or another array of that size.
  void enqueue(size_t candidate) const { enqueue(candidate, result_); }
  void enqueue(size_t candidate, const kernels::cuda::DeviceBuffer& into) const;
  /// So that a product that never ran does not pass on the one before.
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

/// The precision's usual square, halved until that and `more_results` further results fit on the card.
Shape square_that_fits(const Card& card, const Precision& precision, size_t more_results = 0);

struct Choice {
  int64_t fastest = 0;
  int64_t tried = 0;
};

/// Times two of cuBLASLt's candidates, and more while `seconds` last. Its first is not always its best.
Choice fastest_of(size_t candidates, double seconds, const std::function<double(size_t)>& time_of);

}  // namespace bench::gpu
