#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

// The layers of a convolutional network. Arrays are channels last, and filters are output, row, column, input.
namespace kernels {

/// A batch of square images.
struct Maps {
  int batch = 1;
  int side = 1;
  int channels = 1;

  size_t pixels() const { return static_cast<size_t>(batch) * side * side; }
  size_t values() const { return pixels() * channels; }
  auto operator<=>(const Maps&) const = default;
};

/// It pads by half of its window.
struct Convolution {
  Maps input;
  int filters = 1;
  int window = 1;
  int stride = 1;

  int padding() const { return window / 2; }
  Maps output() const { return {input.batch, (input.side - 1) / stride + 1, filters}; }
  size_t weights() const { return static_cast<size_t>(filters) * window * window * input.channels; }
  double flop() const { return 2.0 * static_cast<double>(output().pixels()) * static_cast<double>(weights()); }
  auto operator<=>(const Convolution&) const = default;
};

/// The most of 3 x 3 pixels at every second one, or the mean of the whole image.
enum class Pooling : std::uint8_t { most, mean };

inline Maps pooled(const Maps& maps, Pooling kind) {
  return {maps.batch, kind == Pooling::most ? (maps.side - 1) / 2 + 1 : 1, maps.channels};
}

inline constexpr float kNormEpsilon = 1e-5F;
inline constexpr float kNormMomentum = 0.1F;

/// Batch normalisation, then a shortcut's values if there is one, then ReLU if asked. Its own arrays are fp32.
struct Norm {
  Maps maps;
  bool relu = true;
  /// A scale for each channel, and then a bias for each. The gradients lie the same way.
  float* parameters = nullptr;
  float* gradients = nullptr;
  /// For each channel, one after another: the batch's mean and inverse deviation, and the running mean and variance.
  float* statistics = nullptr;
};

/// SGD with momentum and weight decay.
struct Update {
  float rate = 0.005F;
  float momentum = 0.9F;
  float decay = 1e-4F;
  /// Undoes the scale of the loss.
  float gradient_factor = 1;
};

}  // namespace kernels
