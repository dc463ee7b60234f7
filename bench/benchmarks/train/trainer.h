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
  static size_t bytes_for(const Network& network, size_t width);

  void forward();
  void backward();
  void update();
  void step();

  /// Takes the batch from fp32 images in the engine's memory.
  void take_images(Address images);

  // These wait.
  /// The mean over the batch, in the last forward pass.
  double loss();
  /// The weights' and then the vectors', without the scale of the loss, and with the channels last on any engine.
  std::vector<float> gradients();
  /// Adds to the parameters, which lie in the same order. The engine must have its channels last.
  void nudge(std::span<const float> change);

  /// Where each layer's weights start among the parameters, then each one's vectors, and at last their number.
  std::vector<size_t> tensor_starts() const;
  const Network& network() const { return network_; }

 private:
  struct Place {
    size_t weights = 0;
    size_t vectors = 0;
    /// The convolution's output, before it is normalised.
    Address raw = nullptr;
  };

  Address working_array(size_t values) { return engine_.allocate(values * engine_.width()); }
  Address weights_at(Address array, const Place& place) const { return array + place.weights * engine_.width(); }
  kernels::Norm norm_of(size_t index) const;
  void write_floats(Address to, std::span<const float> values);
  void initialize();

  Network network_;
  Engine& engine_;
  Engine::Group weights_, vectors_;
  Address statistics_;
  /// One for each layer, and one for the classifier.
  std::vector<Place> places_;
  std::vector<Address> tensors_;
  /// For the gradients of a block's output, and of the input and the output of a layer in it.
  std::array<Address, 3> spares_{};
  Address labels_, losses_, logit_gradient_;
};

}  // namespace bench::train
