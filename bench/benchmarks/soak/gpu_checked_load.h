#pragma once

#include "bench/cuda/counter.h"
#include "bench/cuda/product.h"

namespace bench::gpu {

/// Matrix products of which every element is checked. The first is held against the host, and cuBLASLt promises the
/// same bits from the same algorithm, so the card compares each later one with it.
class CheckedLoad {
 public:
  /// Throws WrongResult if the first product is wrong.
  CheckedLoad(Card& card, const Precision& precision, const Shape& shape);

  /// Queues products for about so long.
  void start(double seconds);
  /// Waits for them. Throws WrongResult.
  Timed finish();

  int64_t products() const { return products_; }

 private:
  void compare(const Counter& mismatches) const;

  Card& card_;
  Shape shape_;
  kernels::cuda::BlasLt library_;
  /// Its own result is the first product.
  Product product_;
  size_t candidate_ = 0;
  kernels::cuda::DeviceBuffer latest_;
  Counter mismatches_;
  kernels::cuda::Event start_, stop_;
  double seconds_each_ = 1;
  int queued_ = 0;
  int64_t products_ = 0;
};

}  // namespace bench::gpu
