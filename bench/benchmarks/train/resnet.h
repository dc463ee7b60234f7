#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/common/layers.h"

namespace bench::train {

inline constexpr int kImageSide = 224;

/// A convolution with its batch normalisation, or else a pooling. Layer i writes tensor i + 1, and tensor 0
/// is the images.
struct Layer {
  kernels::Convolution shape;
  size_t input = 0;
  std::optional<size_t> shortcut;
  bool relu = true;
  std::optional<kernels::Pooling> pooling;

  kernels::FeatureMaps output() const { return pooling ? pooled(shape.input, *pooling) : shape.output(); }
};

/// The one description that every back end runs.
struct Network {
  std::vector<Layer> layers;
  /// The last, fully connected layer, which has a bias.
  kernels::Convolution classifier;

  /// The number of weights in the convolutions and the classifier.
  size_t weights() const;
  /// The number of batch normalisation scales and biases, and of the classifier's biases.
  size_t scales_and_biases() const;
  size_t parameters() const { return weights() + scales_and_biases(); }
  /// The FLOP in the convolutions of one training step, forward and backward.
  double flop() const;
  size_t largest_tensor() const;
};

/// "resnet50" or "resnet152", with the stride in the 3 x 3 convolution, as torchvision has it.
Network resnet(const std::string& name, int batch);

/// Every kind of layer and path that those have, small enough to check with plain loops.
Network small_resnet();

}  // namespace bench::train
