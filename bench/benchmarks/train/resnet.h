#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/common/layers.h"

namespace bench::train {

inline constexpr int kImageSide = 224;

/// A convolution with its batch normalisation, or else a pooling. Its output is the tensor of its own place plus one;
/// tensor 0 is the images.
struct Layer {
  kernels::Convolution shape;
  size_t input = 0;
  std::optional<size_t> shortcut;
  bool relu = true;
  std::optional<kernels::Pooling> pooling;

  kernels::Maps output() const { return pooling ? pooled(shape.input, *pooling) : shape.output(); }
};

/// The one description that every back end runs.
struct Network {
  std::vector<Layer> layers;
  /// The last, fully connected layer, which has a bias.
  kernels::Convolution classifier;

  /// Of the convolutions and the classifier; and the scales and biases.
  size_t weights() const;
  size_t vectors() const;
  size_t parameters() const { return weights() + vectors(); }
  /// Of a whole step's convolutions.
  double flop() const;
  size_t largest_tensor() const;
};

/// "resnet50" or "resnet152", with the stride in the 3 x 3 convolution, as torchvision has it.
Network resnet(const std::string& name, int batch);

/// Every kind of layer and path that those have, small enough to check with plain loops.
Network small_resnet();

}  // namespace bench::train
