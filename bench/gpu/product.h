#pragma once

#include <vector>

#include "bench/gpu/card.h"
#include "bench/harness/gemm_check.h"
#include "kernels/cuda/matmul.h"

// The inputs of a matrix product on a card, and its check.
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

size_t bytes_needed(const kernels::cuda::MatmulTypes& types, const Shape& shape);

/// The precision's usual square, halved until that and `more_results` further results fit on the card.
Shape square_that_fits(const Card& card, const Precision& precision, size_t more_results = 0);

struct Choice {
  int64_t fastest = 0;
  int64_t tried = 0;
};

/// Times two of cuBLASLt's candidates, and more while `seconds` last. Its first is not always its best.
Choice fastest_of(size_t candidates, double seconds, const std::function<double(size_t)>& time_of);

/// Throws WrongResult unless sampled elements of `d` match sums on the host.
void verify_product(const Card& card, const Precision& precision, const Shape& shape, const RandomMatrix& a,
                    const RandomMatrix& b, const kernels::cuda::DeviceBuffer& d, Measurement& measurement);

}  // namespace bench::gpu
