#pragma once

#include "kernels/common/layers.h"

// The layers on the CPU, in fp32 and parallelised with OpenMP.
namespace kernels::cpu {

// Plain loops, as the reference for oneDNN's and cuDNN's convolutions.
void convolve(const Convolution& shape, const float* input, const float* weights, float* output);
/// Adds to the input's gradient.
void convolve_backward_data(const Convolution& shape, const float* output_gradient, const float* weights,
                            float* input_gradient);
void convolve_backward_weights(const Convolution& shape, const float* input, const float* output_gradient,
                               float* weight_gradient);

/// `shortcut` may be null.
void batch_norm(const BatchNorm& norm, const float* input, const float* shortcut, float* output);
/// Leaves the shortcut's gradient in `gradient`, and the input's in `output`.
void batch_norm_backward(const BatchNorm& norm, const float* input, float* output, float* gradient);

void pool(Pooling kind, const FeatureMaps& maps, const float* input, float* output);
void pool_backward(Pooling kind, const FeatureMaps& maps, const float* input, const float* output,
                   const float* output_gradient, float* input_gradient);

/// Softmax and cross-entropy of logits plus bias: each item's loss, and the gradients of their mean.
void cross_entropy(const FeatureMaps& maps, const float* logits, const float* bias, const int* labels, float* losses,
                   float* gradient, float* bias_gradient);

void update(const SgdOptions& options, size_t count, float* parameters, float* velocity, const float* gradient);
void add(size_t count, const float* from, float* to);

}  // namespace kernels::cpu
