#pragma once

#include <cstddef>

// Lets a benchmark keep a simple CUDA kernel in its own .cpp file:
//
//   GPUBENCH_KERNEL(add_one, float* values) { values[kernels::thread_index()] += 1; }
//
// The build gives that file to nvcc, and to the simulator, with GPUBENCH_KERNELS_ONLY defined. For the host compiler
// the macro declares the function that `Card::launch` takes. A kernel that needs CUDA's own types or intrinsics belongs
// in kernels/cuda/.

#if defined(__CUDACC__)

#define GPUBENCH_KERNEL(name, ...) __global__ void name(__VA_ARGS__)

namespace kernels {
__device__ inline size_t thread_index() { return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x; }
}  // namespace kernels

#elif !defined(GPUBENCH_KERNELS_ONLY)

#define GPUBENCH_KERNEL(name, ...) \
  void name(__VA_ARGS__);          \
  [[maybe_unused]] inline void name##_never_called(__VA_ARGS__)

namespace kernels {
/// Counts through all blocks of the launch.
size_t thread_index();
}  // namespace kernels

#endif
