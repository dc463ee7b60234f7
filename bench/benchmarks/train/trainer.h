#pragma once

#include <array>
#include <vector>

#include "bench/benchmarks/train/engine.h"
#include "bench/benchmarks/train/resnet.h"

namespace bench::train {

/// Trains a network on one seeded random batch. Every engine starts from the same values.
class Trainer {
 public:
  /// Throws Unavailable if memory runs out.
  Trainer(Network network, Engine& engine);

  /// What it allocates, given the bytes of a working value.
  static size_t bytes_for(const Network& network, size_t value_bytes);

  void forward();
  void backward();
  void update();
  void step();

  /// Takes the batch from fp32 images in the engine's memory.
  void take_images(Address images);

  // The next three wait for queued work.
  /// The mean over the batch, in the last forward pass.
  double loss();
  /// Of the weights and then the scales and biases. Loss scaling is undone, and the layout is NHWC on any engine.
  std::vector<float> gradients();
  /// Adds to the parameters, which are in the same order as the gradients. The engine must be NHWC.
  void add_to_parameters(std::span<const float> change);

  /// The offset of each parameter tensor, in that same order, followed by the number of parameters.
  std::vector<size_t> tensor_starts() const;
  const Network& network() const { return network_; }

 private:
  /// A layer's offsets into the two parameter groups, and its own buffer.
  struct LayerStorage {
    size_t weights = 0;
    size_t scales_and_biases = 0;
    /// The convolution's output, before it is normalised.
    Address raw = nullptr;
  };

  Address working_array(size_t values) { return engine_.allocate(values * engine_.value_bytes()); }
  Address weights_at(Address array, const LayerStorage& storage) const {
    return array + storage.weights * engine_.value_bytes();
  }
  kernels::BatchNorm norm_of(size_t index) const;
  void write_floats(Address to, std::span<const float> values);
  Engine::ParameterGroup allocate_group(size_t count, size_t value_bytes);
  void initialize_weights(size_t index, const kernels::Convolution& shape, float gain);
  void initialize_parameters();
  void initialize_images();
  void initialize_labels();

  Network network_;
  Engine& engine_;
  Engine::ParameterGroup weights_, scales_and_biases_;
  Address statistics_;
  /// One for each layer, and one for the classifier.
  std::vector<LayerStorage> storage_;
  std::vector<Address> tensors_;
  /// For the gradients of a block's output, and of the input and the output of a layer in it.
  std::array<Address, 3> gradient_buffers_{};
  Address labels_, losses_, logit_gradient_;
};

}  // namespace bench::train
