#pragma once

#include <cuda_fp16.h>

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/data_type.h"

// What a training step needs besides cuDNN. As in kernels.cuh, there is no launch, barrier or shuffle here.
// Arrays of any DataType are passed as their 32-bit words, or as 16-byte vectors of those.
namespace kernels::cuda::device {

constexpr unsigned kTrainingThreads = 256;

__device__ inline size_t thread_index() { return static_cast<size_t>(blockIdx.x) * kTrainingThreads + threadIdx.x; }

__device__ inline float from_16_bits(uint32_t bits, DataType type) {
  if (type == DataType::bf16) return __uint_as_float(bits << 16U);
  __half_raw raw;
  raw.x = static_cast<unsigned short>(bits);
  return __half2float(raw);
}

__device__ inline uint32_t to_16_bits(float value, DataType type) {
  if (type == DataType::fp16) return static_cast<__half_raw>(__float2half_rn(value)).x;
  const uint32_t bits = __float_as_uint(value);
  // Rounding by addition could overflow a NaN into zero.
  return (bits & 0x7FFFFFFFU) > 0x7F800000U ? 0x7FC0U : (bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U;
}

__device__ inline float load(const uint32_t* words, size_t index, DataType type) {
  if (type == DataType::fp32) return __uint_as_float(words[index]);
  return from_16_bits(reinterpret_cast<const uint16_t*>(words)[index], type);
}

__device__ inline void store(uint32_t* words, size_t index, DataType type, float value) {
  if (type == DataType::fp32) {
    words[index] = __float_as_uint(value);
  } else {
    reinterpret_cast<uint16_t*>(words)[index] = static_cast<uint16_t>(to_16_bits(value, type));
  }
}

template <class Function>
__device__ inline uint32_t on_word(uint32_t a, uint32_t b, DataType type, Function function) {
  if (type == DataType::fp32) return __float_as_uint(function(__uint_as_float(a), __uint_as_float(b)));
  const uint32_t low = to_16_bits(function(from_16_bits(a & 0xFFFFU, type), from_16_bits(b & 0xFFFFU, type)), type);
  return low | to_16_bits(function(from_16_bits(a >> 16U, type), from_16_bits(b >> 16U, type)), type) << 16U;
}

template <class Function>
__device__ inline uint4 on_vector(uint4 a, uint4 b, DataType type, Function function) {
  return {on_word(a.x, b.x, type, function), on_word(a.y, b.y, type, function), on_word(a.z, b.z, type, function),
          on_word(a.w, b.w, type, function)};
}

// NOLINTBEGIN(misc-definitions-in-headers): one source file of each program includes this header

/// ReLU of the values, plus the shortcut's if `adds`. NaN is passed on.
__global__ void relu(uint4* values, size_t vectors, const uint4* shortcut, bool adds, DataType type) {
  const size_t i = thread_index();
  if (i >= vectors) return;
  const uint4 more = adds ? shortcut[i] : uint4{0, 0, 0, 0};
  values[i] = on_vector(values[i], more, type, [](float a, float b) { return a + b < 0 ? 0 : a + b; });
}

__global__ void relu_backward(uint4* gradient, size_t vectors, const uint4* output, DataType type) {
  const size_t i = thread_index();
  if (i < vectors)
    gradient[i] = on_vector(gradient[i], output[i], type, [](float a, float b) { return b > 0 ? a : 0; });
}

__global__ void convert(uint32_t* to, size_t count, const float* from, DataType type) {
  const size_t i = thread_index();
  if (i < count) store(to, i, type, from[i]);
}

/// A thread for each item. `sums` gets the logarithm of its sum of exponentials.
__global__ void item_losses(float* losses, float* sums, const uint32_t* logits, const float* bias, const int* labels,
                            int batch, int classes, DataType type) {
  const size_t item = thread_index();
  if (item >= static_cast<size_t>(batch)) return;
  const auto score = [=](int c) { return load(logits, item * classes + c, type) + bias[c]; };
  float top = score(0);
  for (int c = 1; c < classes; ++c) top = fmaxf(top, score(c));
  float sum = 0;
  for (int c = 0; c < classes; ++c) sum += expf(score(c) - top);
  sums[item] = logf(sum) + top;
  losses[item] = sums[item] - score(labels[item]);
}

/// A thread for each class.
__global__ void loss_gradients(uint32_t* gradient, float* bias_gradient, const float* sums, const uint32_t* logits,
                               const float* bias, const int* labels, int batch, int classes, float factor,
                               DataType type) {
  const size_t c = thread_index();
  if (c >= static_cast<size_t>(classes)) return;
  float total = 0;
  for (int item = 0; item < batch; ++item) {
    const size_t at = static_cast<size_t>(item) * classes + c;
    const float value =
        (expf(load(logits, at, type) + bias[c] - sums[item]) - (static_cast<size_t>(labels[item]) == c ? 1.0F : 0.0F)) *
        factor;
    store(gradient, at, type, value);
    total += value;
  }
  bias_gradient[c] = total;
}

/// `options` holds the learning rate, the momentum, the weight decay and the factor that undoes loss scaling.
__global__ void sgd_step(float* master, size_t count, float* velocity, uint32_t* copy, const uint32_t* gradient,
                         float4 options, DataType type) {
  const size_t i = thread_index();
  if (i >= count) return;
  const float speed = options.y * velocity[i] + options.w * load(gradient, i, type) + options.z * master[i];
  const float value = master[i] - options.x * speed;
  velocity[i] = speed;
  master[i] = value;
  if (type != DataType::fp32) store(copy, i, type, value);
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace kernels::cuda::device
