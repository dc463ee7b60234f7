#include "bench/benchmarks/train/trainer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "bench/worker/worker.h"
#include "kernels/common/pattern.h"

namespace bench::train {
namespace {

// Blocks that start close to their shortcuts keep the gradients of a deep network within fp16.
constexpr float kLastScaleOfBlock = 0.25F;

/// Uniform, with this standard deviation. Zeros would draw less power and overstate throughput.
void fill_random(std::span<float> values, float deviation, uint64_t seed) {
  const float step = deviation * std::sqrt(3.0F) / static_cast<float>(1U << 31U);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(static_cast<int32_t>(kernels::pattern_word(i, seed) >> 32U)) * step;
}

/// Transposes each of the matrices that follow one another in `values`.
void transpose_each(std::span<float> values, size_t rows, size_t columns) {
  std::vector<float> before(rows * columns);
  for (; !values.empty(); values = values.subspan(before.size())) {
    std::ranges::copy(values.first(before.size()), before.begin());
    for (size_t i = 0; i < before.size(); ++i) values[i % columns * rows + i / columns] = before[i];
  }
}

size_t squared(int side) { return static_cast<size_t>(side) * static_cast<size_t>(side); }

Address after_floats(Address array, size_t count) { return array + count * sizeof(float); }

}  // namespace

size_t Trainer::bytes_for(const Network& network, size_t value_bytes) {
  size_t values = network.layers.front().shape.input.values() + 3 * network.largest_tensor() +
                  2 * network.classifier.output().values();
  for (const Layer& layer : network.layers) {
    values += layer.output().values();
    // The convolution's output is also kept from before it is normalised.
    if (!layer.pooling) values += layer.output().values();
  }
  // The master weight, its momentum and its gradient, and in mixed precision a 16-bit copy.
  size_t bytes_per_weight = 2 * sizeof(float) + value_bytes;
  if (value_bytes < sizeof(float)) bytes_per_weight += value_bytes;
  return values * value_bytes + network.weights() * bytes_per_weight + 5 * network.scales_and_biases() * sizeof(float);
}

Trainer::Trainer(Network network, Engine& engine)
    : network_(std::move(network)),
      engine_(engine),
      statistics_(engine.allocate(2 * network_.scales_and_biases() * sizeof(float))),
      tensors_{working_array(network_.layers.front().shape.input.values())},
      labels_(engine.allocate(network_.classifier.input.pixels() * sizeof(int))),
      losses_(engine.allocate(network_.classifier.input.pixels() * sizeof(float))),
      logit_gradient_(working_array(network_.classifier.output().values())) {
  weights_ = allocate_group(network_.weights(), engine.value_bytes());
  scales_and_biases_ = allocate_group(network_.scales_and_biases(), sizeof(float));
  LayerStorage next;
  for (const Layer& layer : network_.layers) {
    tensors_.push_back(working_array(layer.output().values()));
    storage_.push_back(next);
    if (layer.pooling) continue;
    storage_.back().raw = working_array(layer.output().values());
    next.weights += layer.shape.weights();
    next.scales_and_biases += 2 * static_cast<size_t>(layer.shape.filters);
  }
  next.raw = working_array(network_.classifier.output().values());
  storage_.push_back(next);
  for (Address& buffer : gradient_buffers_) buffer = working_array(network_.largest_tensor());
  initialize_parameters();
  initialize_images();
  initialize_labels();
}

Engine::ParameterGroup Trainer::allocate_group(size_t count, size_t value_bytes) {
  Engine::ParameterGroup group{.count = count};
  group.master = engine_.allocate(count * sizeof(float));
  group.copy = group.master;
  if (value_bytes < sizeof(float)) group.copy = engine_.allocate(count * value_bytes);
  group.velocity = engine_.allocate(count * sizeof(float));
  group.gradient = engine_.allocate(count * value_bytes);
  return group;
}

void Trainer::write_floats(Address to, std::span<const float> values) {
  engine_.write(to, std::as_bytes(values));
  heartbeat();
}

/// The variance of the weights is `gain` over the fan-in.
void Trainer::initialize_weights(size_t index, const kernels::Convolution& shape, float gain) {
  std::vector<float> values(shape.weights());
  const float fan_in = static_cast<float>(shape.weights()) / static_cast<float>(shape.filters);
  fill_random(values, std::sqrt(gain / fan_in), index + 1);
  if (engine_.has_channels_first()) transpose_each(values, squared(shape.window), shape.input.channels);
  write_floats(after_floats(weights_.master, storage_[index].weights), values);
}

void Trainer::initialize_parameters() {
  constexpr float kHeGain = 2;
  constexpr float kClassifierGain = 0.3F;
  std::vector<float> scales_and_biases(scales_and_biases_.count);
  for (size_t i = 0; i < network_.layers.size(); ++i) {
    const Layer& layer = network_.layers[i];
    if (layer.pooling) continue;
    initialize_weights(i, layer.shape, kHeGain);
    const float scale = layer.shortcut ? kLastScaleOfBlock : 1;
    std::fill_n(&scales_and_biases[storage_[i].scales_and_biases], layer.shape.filters, scale);
  }
  initialize_weights(network_.layers.size(), network_.classifier, kClassifierGain);
  write_floats(scales_and_biases_.master, scales_and_biases);
  if (weights_.copy != weights_.master) engine_.convert(weights_.count, weights_.master, weights_.copy);
}

void Trainer::initialize_images() {
  const kernels::FeatureMaps& images = network_.layers.front().shape.input;
  std::vector<float> values(images.values());
  fill_random(values, 1, 0);
  if (engine_.has_channels_first()) transpose_each(values, squared(images.side), images.channels);
  // A gradient buffer usually has room for the images in fp32, which are a fifth of the first layer's output.
  Address staging = gradient_buffers_.front();
  const size_t bytes = values.size() * sizeof(float);
  if (bytes > network_.largest_tensor() * engine_.value_bytes()) staging = engine_.allocate(bytes);
  write_floats(staging, values);
  take_images(staging);
}

void Trainer::initialize_labels() {
  std::vector<int> labels(network_.classifier.input.pixels());
  for (size_t i = 0; i < labels.size(); ++i)
    labels[i] = static_cast<int>((7 * i + 3) % static_cast<size_t>(network_.classifier.filters));
  engine_.write(labels_, std::as_bytes(std::span(labels)));
}

void Trainer::take_images(Address images) {
  engine_.convert(network_.layers.front().shape.input.values(), images, tensors_.front());
}

kernels::BatchNorm Trainer::norm_of(size_t index) const {
  const size_t first = storage_[index].scales_and_biases;
  const auto at = [](Address array, size_t count) { return reinterpret_cast<float*>(after_floats(array, count)); };
  return {network_.layers[index].output(), network_.layers[index].relu, at(scales_and_biases_.master, first),
          at(scales_and_biases_.gradient, first), at(statistics_, 2 * first)};
}

void Trainer::forward() {
  for (size_t i = 0; i < network_.layers.size(); ++i, heartbeat()) {
    const Layer& layer = network_.layers[i];
    if (layer.pooling) {
      engine_.pool(*layer.pooling, layer.shape.input, tensors_[layer.input], tensors_[i + 1]);
      continue;
    }
    engine_.convolve(layer.shape, tensors_[layer.input], weights_at(weights_.copy, storage_[i]), storage_[i].raw);
    engine_.batch_norm(norm_of(i), storage_[i].raw, layer.shortcut ? tensors_[*layer.shortcut] : nullptr,
                       tensors_[i + 1]);
  }
  const LayerStorage& last = storage_.back();
  engine_.convolve(network_.classifier, tensors_.back(), weights_at(weights_.copy, last), last.raw);
  engine_.cross_entropy({network_.classifier.output(), last.raw,
                         after_floats(scales_and_biases_.master, last.scales_and_biases), labels_, losses_,
                         logit_gradient_, after_floats(scales_and_biases_.gradient, last.scales_and_biases)});
}

void Trainer::backward() {
  // Each tensor's gradient buffer. Null before the tensor has a gradient, and again once that has been used.
  std::vector<Address> gradients(tensors_.size());
  const auto start_gradient = [&](size_t tensor) {
    const auto* buffer = std::ranges::find_if(gradient_buffers_,
                                              [&](Address array) { return std::ranges::count(gradients, array) == 0; });
    if (buffer == gradient_buffers_.end()) throw std::logic_error("the network needs more spare arrays");
    return gradients[tensor] = *buffer;
  };
  const auto backward_convolution = [&](const kernels::Convolution& shape, const LayerStorage& storage, size_t input,
                                        Address gradient) {
    engine_.convolve_backward_weights(shape, tensors_[input], gradient, weights_at(weights_.gradient, storage));
    if (input == 0) return;
    const bool add = gradients[input] != nullptr;
    engine_.convolve_backward_data(shape, gradient, weights_at(weights_.copy, storage),
                                   add ? gradients[input] : start_gradient(input), add);
  };
  backward_convolution(network_.classifier, storage_.back(), tensors_.size() - 1, logit_gradient_);
  for (size_t i = network_.layers.size(); i-- > 0; heartbeat()) {
    const Layer& layer = network_.layers[i];
    if (layer.pooling) {
      engine_.pool_backward(*layer.pooling, layer.shape.input, tensors_[layer.input], tensors_[i + 1], gradients[i + 1],
                            start_gradient(layer.input));
      gradients[i + 1] = nullptr;
      continue;
    }
    engine_.batch_norm_backward(norm_of(i), storage_[i].raw, tensors_[i + 1], gradients[i + 1]);
    // A shortcut is always the last to use its tensor, so it is the first to give it a gradient.
    if (Address passed = std::exchange(gradients[i + 1], nullptr); layer.shortcut) gradients[*layer.shortcut] = passed;
    backward_convolution(layer.shape, storage_[i], layer.input, tensors_[i + 1]);
  }
}

void Trainer::update() {
  for (const Engine::ParameterGroup& group : {weights_, scales_and_biases_})
    engine_.update({.gradient_factor = 1 / engine_.loss_scale()}, group);
}

void Trainer::step() {
  forward();
  backward();
  update();
}

double Trainer::loss() {
  std::vector<float> losses(network_.classifier.input.pixels());
  engine_.read(losses, losses_, /*working=*/false);
  return std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(losses.size());
}

std::vector<float> Trainer::gradients() {
  std::vector<float> all(network_.parameters());
  engine_.read(std::span(all).first(weights_.count), weights_.gradient, /*working=*/true);
  engine_.read(std::span(all).last(scales_and_biases_.count), scales_and_biases_.gradient, /*working=*/false);
  for (float& value : all) value /= engine_.loss_scale();
  // The classifier's filters are one pixel wide, so both layouts are the same for them.
  for (size_t i = 0; engine_.has_channels_first() && i < network_.layers.size(); ++i) {
    const kernels::Convolution& shape = network_.layers[i].shape;
    if (!network_.layers[i].pooling)
      transpose_each(std::span(all).subspan(storage_[i].weights, shape.weights()), shape.input.channels,
                     squared(shape.window));
  }
  return all;
}

void Trainer::add_to_parameters(std::span<const float> change) {
  for (const Engine::ParameterGroup& group : {weights_, scales_and_biases_}) {
    std::vector<float> values(group.count);
    engine_.read(values, group.master, /*working=*/false);
    std::ranges::transform(values, change, values.begin(), std::plus());
    write_floats(group.master, values);
    if (group.copy != group.master) engine_.convert(group.count, group.master, group.copy);
    change = change.subspan(group.count);
  }
}

std::vector<size_t> Trainer::tensor_starts() const {
  std::vector<size_t> starts{network_.parameters()};
  for (const LayerStorage& storage : storage_)
    starts.insert(starts.end(), {storage.weights, weights_.count + storage.scales_and_biases});
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  return starts;
}

}  // namespace bench::train
