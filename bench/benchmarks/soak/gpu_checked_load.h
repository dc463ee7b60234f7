#pragma once

#include "bench/cuda/counter.h"
#include "bench/cuda/device_gemm.h"

namespace bench::gpu {

/// A stream of GEMMs whose every result is verified. The first is checked on the host. cuBLASLt gives the same bits
/// for the same algorithm, so the card then compares each later result with the first.
class CheckedLoad {
 public:
  /// Throws WrongResult if the first result is wrong.
  CheckedLoad(Card& card, const Precision& precision, const Shape& shape);

  /// Queues about `seconds` of GEMMs.
  void start(double seconds);
  /// Waits for them. Throws WrongResult.
  Timed finish();

  int64_t gemms() const { return gemms_; }

 private:
  void compare(const Counter& mismatches) const;

  Card& card_;
  Shape shape_;
  kernels::cuda::BlasLt library_;
  /// Its `result()` keeps the first result, as the reference.
  DeviceGemm gemm_;
  size_t candidate_ = 0;
  kernels::cuda::DeviceBuffer latest_;
  Counter mismatches_;
  kernels::cuda::Event start_, stop_;
  double seconds_each_ = 1;
  int queued_ = 0;
  int64_t gemms_ = 0;
};

}  // namespace bench::gpu
