#include "kernels/cuda/training.cuh"
#include "kernels/cuda/training.h"

namespace kernels::cuda {
namespace {

template <class... Parameters, class... Arguments>
cudaError_t over_threads(void (*kernel)(Parameters...), cudaStream_t stream, size_t threads, Arguments... arguments) {
  const auto blocks = static_cast<unsigned>((threads + device::kTrainingThreads - 1) / device::kTrainingThreads);
  kernel<<<blocks, device::kTrainingThreads, 0, stream>>>(static_cast<Parameters>(arguments)...);
  return cudaGetLastError();
}

}  // namespace

cudaError_t launch_relu(cudaStream_t stream, DataType type, size_t bytes, void* values, const void* shortcut) {
  const size_t vectors = bytes / sizeof(uint4);
  return over_threads(device::relu, stream, vectors, values, vectors, shortcut != nullptr ? shortcut : values,
                      shortcut != nullptr, type);
}

cudaError_t launch_relu_backward(cudaStream_t stream, DataType type, size_t bytes, void* gradient, const void* output) {
  const size_t vectors = bytes / sizeof(uint4);
  return over_threads(device::relu_backward, stream, vectors, gradient, vectors, output, type);
}

cudaError_t launch_convert(cudaStream_t stream, DataType type, size_t count, void* to, const void* from) {
  return over_threads(device::convert, stream, count, to, count, from, type);
}

cudaError_t launch_loss(cudaStream_t stream, DataType type, int batch, int classes, float scale,
                        const LossArrays& arrays) {
  const cudaError_t first = over_threads(device::item_losses, stream, batch, arrays.losses, arrays.sums, arrays.logits,
                                         arrays.bias, arrays.labels, batch, classes, type);
  if (first != cudaSuccess) return first;
  return over_threads(device::loss_gradients, stream, classes, arrays.gradient, arrays.bias_gradient, arrays.sums,
                      arrays.logits, arrays.bias, arrays.labels, batch, classes, scale / static_cast<float>(batch),
                      type);
}

cudaError_t launch_sgd_step(cudaStream_t stream, DataType type, size_t count, float4 options, void* master,
                            void* velocity, void* copy, const void* gradient) {
  return over_threads(device::sgd_step, stream, count, master, count, velocity, copy, gradient, options, type);
}

}  // namespace kernels::cuda
