#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

// The layers of a convolutional network. Arrays are channels last, and filters are output, row, column, input.
namespace kernels {

/// A batch of square images.
struct FeatureMaps {
  int batch = 1;
  int side = 1;
  int channels = 1;

  size_t pixels() const { return static_cast<size_t>(batch) * side * side; }
  size_t values() const { return pixels() * channels; }
  auto operator<=>(const FeatureMaps&) const = default;
};

/// A 2D convolution with a square window, padded by half of the window.
struct Convolution {
  FeatureMaps input;
  int filters = 1;
  int window = 1;
  int stride = 1;

  int padding() const { return window / 2; }
  FeatureMaps output() const { return {input.batch, (input.side - 1) / stride + 1, filters}; }
  size_t weights() const { return static_cast<size_t>(filters) * window * window * input.channels; }
  double flop() const { return 2.0 * static_cast<double>(output().pixels()) * static_cast<double>(weights()); }
  auto operator<=>(const Convolution&) const = default;
};

/// 3 x 3 max pooling with stride 2, or global average pooling.
enum class Pooling : std::uint8_t { max, average };

inline FeatureMaps pooled(const FeatureMaps& maps, Pooling kind) {
  return {maps.batch, kind == Pooling::max ? (maps.side - 1) / 2 + 1 : 1, maps.channels};
}

inline constexpr float kNormEpsilon = 1e-5F;
inline constexpr float kNormMomentum = 0.1F;

/// Batch normalisation, then the residual add if there is a shortcut, then an optional ReLU. Its arrays are fp32.
struct BatchNorm {
  FeatureMaps maps;
  bool relu = true;
  /// A scale for each channel, and then a bias for each. The gradients have the same layout.
  float* parameters = nullptr;
  float* gradients = nullptr;
  /// Four arrays with a value for each channel: batch mean, inverse standard deviation, running mean, running variance.
  float* statistics = nullptr;
};

/// SGD with momentum and weight decay.
struct SgdOptions {
  float learning_rate = 0.005F;
  float momentum = 0.9F;
  float weight_decay = 1e-4F;
  /// Undoes loss scaling.
  float gradient_factor = 1;
};

}  // namespace kernels
