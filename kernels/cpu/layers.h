#pragma once

#include "kernels/common/layers.h"

// In fp32, on OpenMP's threads.
namespace kernels::cpu {

// Plain loops, against which the libraries' convolutions are checked.
void convolve(const Convolution& shape, const float* input, const float* weights, float* output);
/// Adds to the input's gradient.
void convolve_back_to_input(const Convolution& shape, const float* output_gradient, const float* weights,
                            float* input_gradient);
void convolve_back_to_weights(const Convolution& shape, const float* input, const float* output_gradient,
                              float* weight_gradient);

/// `shortcut` may be null.
void normalize(const Norm& norm, const float* input, const float* shortcut, float* output);
/// Leaves the shortcut's gradient in `gradient`, and the input's in `output`.
void normalize_back(const Norm& norm, const float* input, float* output, float* gradient);

void pool(Pooling kind, const Maps& maps, const float* input, float* output);
void pool_back(Pooling kind, const Maps& maps, const float* input, const float* output, const float* output_gradient,
               float* input_gradient);

/// Softmax and cross-entropy of logits plus bias: each item's loss, and the gradients of their mean.
void cross_entropy(const Maps& maps, const float* logits, const float* bias, const int* labels, float* losses,
                   float* gradient, float* bias_gradient);

void update(const Update& rule, size_t count, float* parameters, float* velocity, const float* gradient);
void add(size_t count, const float* from, float* to);

}  // namespace kernels::cpu
