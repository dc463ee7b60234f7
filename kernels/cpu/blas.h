#pragma once

#include <functional>
#include <string>
#include <vector>

namespace kernels::cpu {

/// C = A B, all row-major: A is m by k, and B is k by n.
template <class T>
using Gemm = std::function<void(int m, int n, int k, const T* a, const T* b, T* c)>;

struct Blas {
  std::string name;
  Gemm<float> fp32;
  /// Empty for oneDNN, which has no fp64 GEMM on CPUs.
  Gemm<double> fp64;
};

/// Loads oneDNN and OpenBLAS, where installed. Each is set to use `threads` threads.
std::vector<Blas> load_blas_libraries(int threads);

}  // namespace kernels::cpu
