#include "planner/workload/architecture.h"

#include <algorithm>
#include <cmath>

#include "planner/workload/same_digits.h"

namespace planner {

double ModelArchitecture::body_parameters() const {
  if (tied) return parameters - embedding_parameters;
  return parameters - embedding_parameters - head_parameters;
}

double ModelArchitecture::parameters_read(double tokens) const {
  if (!is_mixture_of_experts()) return body_parameters();
  const double unused_share = rounded_pow(1 - active_share, tokens);
  return body_parameters() - expert_parameters * unused_share;
}

double ModelArchitecture::attention_flop(double length) const {
  double flop = 0;
  for (const Layer& layer : layer_list) {
    // Causal attention looks only at earlier tokens, and in a sliding-window layer only at the nearest of them.
    const double reach = layer.mixer == Mixer::sliding_window ? std::min(length, layer.window) : length;
    const double pairs = is_decoder() ? reach * (length - reach / 2) : length * length;
    flop += 4 * layer.attention_width * pairs;
  }
  return flop;
}

Precision default_precision(const ModelArchitecture& model) {
  return model.shipped_precision.value_or(model.image_size > 0 ? Precision::fp16 : Precision::bf16);
}

ModelArchitecture resnet(std::string name, const std::vector<int>& stages, int image_size) {
  ModelArchitecture model{
      .name = std::move(name), .family = ModelFamily::convolutional, .image_size = image_size, .stages = stages};
  const auto convolve = [&model](double inputs, double outputs, double kernel, double side) {
    const double weights = inputs * outputs * kernel * kernel;
    model.parameters += weights + 2 * outputs;
    model.image_flop += 2 * weights * side * side;
    // Its output, and that of its batch normalisation.
    model.image_activation_values += 2 * outputs * side * side;
  };
  double side = std::ceil(image_size / 2.0);
  double channels = 64;
  convolve(3, channels, 7, side);
  side = std::ceil(side / 2);
  double bottleneck = 64;
  for (const int blocks : stages) {
    for (int block = 0; block < blocks; ++block) {
      convolve(channels, bottleneck, 1, side);
      if (block == 0 && bottleneck > 64) side = std::ceil(side / 2);
      convolve(bottleneck, bottleneck, 3, side);
      convolve(bottleneck, 4 * bottleneck, 1, side);
      if (block == 0) convolve(channels, 4 * bottleneck, 1, side);
      channels = 4 * bottleneck;
    }
    model.layers += blocks;
    bottleneck *= 2;
  }
  constexpr double kClasses = 1000;
  model.parameters += (channels + 1) * kClasses;
  model.image_flop += 2 * channels * kClasses;
  return model;
}

}  // namespace planner
