#include "bench/benchmarks/train/resnet.h"

#include <algorithm>

namespace bench::train {
namespace {

using kernels::FeatureMaps;
using kernels::Pooling;

/// Appends layers to a network. Each method returns the index of its output tensor.
class NetworkBuilder {
 public:
  explicit NetworkBuilder(const FeatureMaps& images) : images_(images) {}

  size_t convolve(size_t input, int filters, int window, int stride, std::optional<size_t> shortcut = {}) {
    return add({.shape = {maps_of(input), filters, window, stride}, .input = input, .shortcut = shortcut});
  }

  size_t pool(size_t input, Pooling kind) { return add({.shape = {maps_of(input)}, .input = input, .pooling = kind}); }

  /// The first block of a stage changes the shape, so its shortcut needs a projection.
  size_t bottleneck_block(size_t input, int width, int stride, bool is_first) {
    const size_t reduced = convolve(input, width, 1, 1);
    const size_t filtered = convolve(reduced, width, 3, stride);
    size_t shortcut = input;
    if (is_first) shortcut = add({.shape = {maps_of(input), 4 * width, 1, stride}, .input = input, .relu = false});
    return convolve(filtered, 4 * width, 1, 1, shortcut);
  }

  Network with_classifier(size_t input, int classes) const {
    return {.layers = layers_, .classifier = {maps_of(input), classes}};
  }

 private:
  FeatureMaps maps_of(size_t tensor) const { return tensor == 0 ? images_ : layers_[tensor - 1].output(); }

  size_t add(const Layer& layer) {
    layers_.push_back(layer);
    return layers_.size();
  }

  FeatureMaps images_;
  std::vector<Layer> layers_;
};

/// `blocks` has the number of blocks in each stage.
Network bottleneck_network(const FeatureMaps& images, int width, const std::vector<int>& blocks, int classes) {
  NetworkBuilder builder(images);
  size_t tensor = builder.pool(builder.convolve(0, width, 7, 2), Pooling::max);
  for (size_t stage = 0; stage < blocks.size(); ++stage) {
    for (int block = 0; block < blocks[stage]; ++block) {
      const int stride = block == 0 && stage > 0 ? 2 : 1;
      tensor = builder.bottleneck_block(tensor, width, stride, /*is_first=*/block == 0);
    }
    width *= 2;
  }
  return builder.with_classifier(builder.pool(tensor, Pooling::average), classes);
}

}  // namespace

size_t Network::weights() const {
  size_t count = classifier.weights();
  for (const Layer& layer : layers) {
    if (!layer.pooling) count += layer.shape.weights();
  }
  return count;
}

size_t Network::scales_and_biases() const {
  auto count = static_cast<size_t>(classifier.filters);
  for (const Layer& layer : layers) {
    if (!layer.pooling) count += 2 * static_cast<size_t>(layer.shape.filters);
  }
  return count;
}

double Network::flop() const {
  double sum = 3 * classifier.flop();
  for (const Layer& layer : layers) {
    if (layer.pooling) continue;
    // Forward, the weights' gradient, and the input's gradient, which the images do not need.
    const int passes = layer.input == 0 ? 2 : 3;
    sum += passes * layer.shape.flop();
  }
  return sum;
}

size_t Network::largest_tensor() const {
  size_t largest = classifier.output().values();
  for (const Layer& layer : layers) largest = std::max(largest, layer.output().values());
  return largest;
}

Network resnet(const std::string& name, int batch) {
  const FeatureMaps images{batch, kImageSide, 3};
  if (name == "resnet152") return bottleneck_network(images, 64, {3, 8, 36, 3}, 1000);
  return bottleneck_network(images, 64, {3, 4, 6, 3}, 1000);
}

Network small_resnet() { return bottleneck_network({8, 32, 3}, 8, {2, 1}, 16); }

}  // namespace bench::train
