#include "bench/benchmarks/train/resnet.h"

#include <algorithm>

namespace bench::train {
namespace {

using kernels::Maps;
using kernels::Pooling;

Network bottleneck_network(const Maps& images, int width, const std::vector<int>& blocks, int classes) {
  Network network;
  std::vector<Layer>& layers = network.layers;
  const auto maps_of = [&](size_t tensor) { return tensor == 0 ? images : layers[tensor - 1].output(); };
  const auto convolve = [&](size_t input, int filters, int window, int stride, std::optional<size_t> shortcut = {},
                            bool relu = true) {
    layers.push_back({{maps_of(input), filters, window, stride}, input, shortcut, relu});
    return layers.size();
  };
  const auto pool = [&](size_t input, Pooling kind) {
    layers.push_back({.shape = {maps_of(input)}, .input = input, .pooling = kind});
    return layers.size();
  };
  size_t tensor = pool(convolve(0, width, 7, 2), Pooling::most);
  for (size_t stage = 0; stage < blocks.size(); ++stage, width *= 2) {
    for (int block = 0; block < blocks[stage]; ++block) {
      const int stride = block == 0 && stage > 0 ? 2 : 1;
      const size_t narrow = convolve(convolve(tensor, width, 1, 1), width, 3, stride);
      const size_t shortcut = block == 0 ? convolve(tensor, 4 * width, 1, stride, {}, false) : tensor;
      tensor = convolve(narrow, 4 * width, 1, 1, shortcut);
    }
  }
  network.classifier = {maps_of(pool(tensor, Pooling::mean)), classes};
  return network;
}

}  // namespace

size_t Network::weights() const {
  size_t count = classifier.weights();
  for (const Layer& layer : layers) count += layer.pooling ? 0 : layer.shape.weights();
  return count;
}

size_t Network::vectors() const {
  auto count = static_cast<size_t>(classifier.filters);
  for (const Layer& layer : layers) count += layer.pooling ? 0 : 2 * static_cast<size_t>(layer.shape.filters);
  return count;
}

double Network::flop() const {
  double sum = 3 * classifier.flop();
  // The images need no gradient.
  for (const Layer& layer : layers) sum += layer.pooling ? 0 : (layer.input == 0 ? 2 : 3) * layer.shape.flop();
  return sum;
}

size_t Network::largest_tensor() const {
  size_t most = classifier.output().values();
  for (const Layer& layer : layers) most = std::max(most, layer.output().values());
  return most;
}

Network resnet(const std::string& name, int batch) {
  return bottleneck_network({batch, kImageSide, 3}, 64,
                            name == "resnet152" ? std::vector{3, 8, 36, 3} : std::vector{3, 4, 6, 3}, 1000);
}

Network small_resnet() { return bottleneck_network({8, 32, 3}, 8, {2, 1}, 16); }

}  // namespace bench::train
