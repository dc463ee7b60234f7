#pragma once

#include <library_types.h>

#include <cstdint>
#include <string>

#include "tests/sim/streams.h"

namespace sim {

/// Column-major, as stored.
struct Matrix {
  cudaDataType type = CUDA_R_32F;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t leading = 0;
  bool transposed = false;
  const void* data = nullptr;

  int64_t height() const { return transposed ? columns : rows; }
  int64_t width() const { return transposed ? rows : columns; }
};

/// CUDA_R_4F_E2M1.
inline constexpr auto kE2m1 = static_cast<cudaDataType>(33);

int64_t bits_of(cudaDataType type);
double read_number(cudaDataType type, const void* from);

/// Queues D = alpha op(A) op(B). An element is computed only when it is read, so large products cost nothing.
/// `precision` names the rate in the catalog, of which this algorithm reaches `share`.
void enqueue_product(Stream& stream, const Matrix& a, const Matrix& b, const Matrix& d, double alpha,
                     const std::string& precision, double share);

}  // namespace sim
