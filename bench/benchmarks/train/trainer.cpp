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

/// Even over a range that has this deviation. Zeros would draw less power and flatter the processor.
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

size_t Trainer::bytes_for(const Network& network, size_t width) {
  size_t values = network.layers.front().shape.input.values() + 3 * network.largest_tensor() +
                  2 * network.classifier.output().values();
  for (const Layer& layer : network.layers) values += (layer.pooling ? 1 : 2) * layer.output().values();
  return values * width + network.weights() * (2 * sizeof(float) + (width < sizeof(float) ? 2 : 1) * width) +
         5 * network.vectors() * sizeof(float);
}

Trainer::Trainer(Network network, Engine& engine)
    : network_(std::move(network)),
      engine_(engine),
      statistics_(engine.allocate(2 * network_.vectors() * sizeof(float))),
      tensors_{working_array(network_.layers.front().shape.input.values())},
      labels_(engine.allocate(network_.classifier.input.pixels() * sizeof(int))),
      losses_(engine.allocate(network_.classifier.input.pixels() * sizeof(float))),
      logit_gradient_(working_array(network_.classifier.output().values())) {
  const auto make_group = [&engine](size_t count, size_t width) {
    Address master = engine.allocate(count * sizeof(float));
    return Engine::Group{count, master, width < sizeof(float) ? engine.allocate(count * width) : master,
                         engine.allocate(count * sizeof(float)), engine.allocate(count * width)};
  };
  weights_ = make_group(network_.weights(), engine.width());
  vectors_ = make_group(network_.vectors(), sizeof(float));
  Place next;
  for (const Layer& layer : network_.layers) {
    tensors_.push_back(working_array(layer.output().values()));
    places_.push_back(next);
    if (layer.pooling) continue;
    places_.back().raw = working_array(layer.output().values());
    next.weights += layer.shape.weights();
    next.vectors += 2 * static_cast<size_t>(layer.shape.filters);
  }
  next.raw = working_array(network_.classifier.output().values());
  places_.push_back(next);
  for (Address& spare : spares_) spare = working_array(network_.largest_tensor());
  initialize();
}

void Trainer::write_floats(Address to, std::span<const float> values) {
  engine_.write(to, std::as_bytes(values));
  heartbeat();
}

void Trainer::initialize() {
  std::vector<float> values;
  std::vector<float> vectors(vectors_.count);
  for (size_t i = 0; i < places_.size(); ++i) {
    const Layer* layer = i < network_.layers.size() ? &network_.layers[i] : nullptr;
    if (layer != nullptr && layer->pooling) continue;
    const kernels::Convolution& shape = layer != nullptr ? layer->shape : network_.classifier;
    values.resize(shape.weights());
    // He's initialisation, and a smaller one for the classifier.
    const float inputs = static_cast<float>(shape.weights()) / static_cast<float>(shape.filters);
    fill_random(values, std::sqrt((layer != nullptr ? 2 : 0.3F) / inputs), i + 1);
    if (engine_.has_channels_first()) transpose_each(values, squared(shape.window), shape.input.channels);
    write_floats(after_floats(weights_.master, places_[i].weights), values);
    if (layer != nullptr)
      std::fill_n(&vectors[places_[i].vectors], shape.filters, layer->shortcut ? kLastScaleOfBlock : 1);
  }
  write_floats(vectors_.master, vectors);
  if (weights_.copy != weights_.master) engine_.convert(weights_.count, weights_.master, weights_.copy);
  // A spare has room for the images in fp32, which are a fifth of the first layer's output.
  values.resize(network_.layers.front().shape.input.values());
  fill_random(values, 1, 0);
  if (const kernels::Maps& images = network_.layers.front().shape.input; engine_.has_channels_first())
    transpose_each(values, squared(images.side), images.channels);
  Address staging = values.size() * sizeof(float) <= network_.largest_tensor() * engine_.width()
                        ? spares_.front()
                        : engine_.allocate(values.size() * sizeof(float));
  write_floats(staging, values);
  take_images(staging);
  std::vector<int> labels(network_.classifier.input.pixels());
  for (size_t i = 0; i < labels.size(); ++i)
    labels[i] = static_cast<int>((7 * i + 3) % static_cast<size_t>(network_.classifier.filters));
  engine_.write(labels_, std::as_bytes(std::span(labels)));
}

void Trainer::take_images(Address images) {
  engine_.convert(network_.layers.front().shape.input.values(), images, tensors_.front());
}

kernels::Norm Trainer::norm_of(size_t index) const {
  const size_t first = places_[index].vectors;
  const auto at = [](Address array, size_t count) { return reinterpret_cast<float*>(after_floats(array, count)); };
  return {network_.layers[index].output(), network_.layers[index].relu, at(vectors_.master, first),
          at(vectors_.gradient, first), at(statistics_, 2 * first)};
}

void Trainer::forward() {
  for (size_t i = 0; i < network_.layers.size(); ++i, heartbeat()) {
    const Layer& layer = network_.layers[i];
    if (layer.pooling) {
      engine_.pool(*layer.pooling, layer.shape.input, tensors_[layer.input], tensors_[i + 1]);
      continue;
    }
    engine_.convolve(layer.shape, tensors_[layer.input], weights_at(weights_.copy, places_[i]), places_[i].raw);
    engine_.normalize(norm_of(i), places_[i].raw, layer.shortcut ? tensors_[*layer.shortcut] : nullptr,
                      tensors_[i + 1]);
  }
  const Place& last = places_.back();
  engine_.convolve(network_.classifier, tensors_.back(), weights_at(weights_.copy, last), last.raw);
  engine_.cross_entropy({network_.classifier.output(), last.raw, after_floats(vectors_.master, last.vectors), labels_,
                         losses_, logit_gradient_, after_floats(vectors_.gradient, last.vectors)});
}

void Trainer::backward() {
  // By tensor. One that is null has had no gradient yet, or is done with.
  std::vector<Address> gradients(tensors_.size());
  const auto start_gradient = [&](size_t tensor) {
    const auto* spare =
        std::ranges::find_if(spares_, [&](Address array) { return std::ranges::count(gradients, array) == 0; });
    if (spare == spares_.end()) throw std::logic_error("the network needs more spare arrays");
    return gradients[tensor] = *spare;
  };
  const auto through = [&](const kernels::Convolution& shape, const Place& place, size_t input, Address gradient) {
    engine_.convolve_back_to_weights(shape, tensors_[input], gradient, weights_at(weights_.gradient, place));
    if (input == 0) return;
    const bool add = gradients[input] != nullptr;
    engine_.convolve_back_to_input(shape, gradient, weights_at(weights_.copy, place),
                                   add ? gradients[input] : start_gradient(input), add);
  };
  through(network_.classifier, places_.back(), tensors_.size() - 1, logit_gradient_);
  for (size_t i = network_.layers.size(); i-- > 0; heartbeat()) {
    const Layer& layer = network_.layers[i];
    if (layer.pooling) {
      engine_.pool_back(*layer.pooling, layer.shape.input, tensors_[layer.input], tensors_[i + 1], gradients[i + 1],
                        start_gradient(layer.input));
      gradients[i + 1] = nullptr;
      continue;
    }
    engine_.normalize_back(norm_of(i), places_[i].raw, tensors_[i + 1], gradients[i + 1]);
    // A shortcut is always the last to use its tensor, so it is the first to give it a gradient.
    if (Address passed = std::exchange(gradients[i + 1], nullptr); layer.shortcut) gradients[*layer.shortcut] = passed;
    through(layer.shape, places_[i], layer.input, tensors_[i + 1]);
  }
}

void Trainer::update() {
  for (const Engine::Group& group : {weights_, vectors_})
    engine_.update({.gradient_factor = 1 / engine_.loss_scale()}, group);
}

void Trainer::step() {
  forward();
  backward();
  update();
}

double Trainer::loss() {
  std::vector<float> losses(network_.classifier.input.pixels());
  engine_.read(losses, losses_, false);
  return std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(losses.size());
}

std::vector<float> Trainer::gradients() {
  std::vector<float> all(network_.parameters());
  engine_.read(std::span(all).first(weights_.count), weights_.gradient, true);
  engine_.read(std::span(all).last(vectors_.count), vectors_.gradient, false);
  for (float& value : all) value /= engine_.loss_scale();
  // The classifier's filters are one pixel wide, and so lie alike either way.
  for (size_t i = 0; engine_.has_channels_first() && i < network_.layers.size(); ++i) {
    const kernels::Convolution& shape = network_.layers[i].shape;
    if (!network_.layers[i].pooling)
      transpose_each(std::span(all).subspan(places_[i].weights, shape.weights()), shape.input.channels,
                     squared(shape.window));
  }
  return all;
}

void Trainer::nudge(std::span<const float> change) {
  for (const Engine::Group& group : {weights_, vectors_}) {
    std::vector<float> values(group.count);
    engine_.read(values, group.master, false);
    std::ranges::transform(values, change, values.begin(), std::plus());
    write_floats(group.master, values);
    if (group.copy != group.master) engine_.convert(group.count, group.master, group.copy);
    change = change.subspan(group.count);
  }
}

std::vector<size_t> Trainer::tensor_starts() const {
  std::vector<size_t> starts{network_.parameters()};
  for (const Place& place : places_) starts.insert(starts.end(), {place.weights, weights_.count + place.vectors});
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  return starts;
}

}  // namespace bench::train
