#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "kernels/cuda/data_type.h"

// Queues the kernels of training.cuh. For the first two, `bytes` is a multiple of 16.
namespace kernels::cuda {

/// `shortcut` may be null.
cudaError_t launch_relu(cudaStream_t stream, DataType type, size_t bytes, void* values, const void* shortcut);
cudaError_t launch_relu_backward(cudaStream_t stream, DataType type, size_t bytes, void* gradient, const void* output);
cudaError_t launch_convert(cudaStream_t stream, DataType type, size_t count, void* to, const void* from);

struct LossArrays {
  const void *logits, *bias, *labels;
  /// `sums` is room for a float for each item.
  void *losses, *sums, *gradient, *bias_gradient;
};
cudaError_t launch_loss(cudaStream_t stream, DataType type, int batch, int classes, float scale,
                        const LossArrays& arrays);

cudaError_t launch_sgd_step(cudaStream_t stream, DataType type, size_t count, float4 options, void* master,
                            void* velocity, void* copy, const void* gradient);

}  // namespace kernels::cuda
