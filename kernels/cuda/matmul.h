#pragma once

#include <cublasLt.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/cuda/runtime.h"

namespace kernels::cuda {

/// A scale for each run of values along k, as Blackwell's tensor cores take them. The numbers are cuBLASLt's.
enum class BlockScale : int32_t { none = 0, e4m3_for_16 = 1, e8m0_for_32 = 2 };

struct MatmulTypes {
  cudaDataType input;
  cudaDataType output;
  cublasComputeType_t compute;
  /// The type of alpha and beta.
  cudaDataType scale;
  BlockScale block_scale = BlockScale::none;
};

/// Every block of A has the first scale, and every block of B the second, so no check depends on their layout.
inline constexpr double kBlockScaleA = 0.5;
inline constexpr double kBlockScaleB = 4;

struct MatmulShape {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
};

/// cuBLASLt on the current device, with its workspace. The library is loaded here, because it is large.
class BlasLt {
 public:
  /// Takes the newest release that the driver and a card of this compute capability allow, whichever the build used.
  /// Throws Unavailable.
  explicit BlasLt(double capability);
  std::string version() const;

  struct Api;

 private:
  friend class Matmul;
  std::shared_ptr<const Api> api_;
  std::shared_ptr<cublasLtContext> handle_;
  DeviceBuffer workspace_;
};

/// D = A' B in column-major order: A is stored k by m, B k by n, and D m by n.
/// It is the one layout that FP8 and INT8 tensor cores accept on every card.
class Matmul {
 public:
  /// `transpose_a` is false only in the test that passes a bad layout on purpose.
  Matmul(const BlasLt& library, const MatmulTypes& types, const MatmulShape& shape, bool transpose_a = true);

  /// The algorithms that cuBLASLt's heuristic suggests, best first. Throws Unavailable if it has none.
  std::vector<cublasLtMatmulAlgo_t> candidates(int max_count) const;

  void enqueue(const Stream& stream, const cublasLtMatmulAlgo_t& algorithm, const void* a, const void* b,
               void* d) const;

 private:
  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, const T& value) const;
  void add_block_scales(BlockScale kind, const MatmulShape& shape);

  const BlasLt& library_;
  const BlasLt::Api& api_;
  std::vector<DeviceBuffer> block_scales_;
  cudaDataType scale_;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation_;
  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> a_, b_, d_;
};

}  // namespace kernels::cuda
