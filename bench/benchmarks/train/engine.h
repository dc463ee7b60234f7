#pragma once

#include <cstddef>
#include <span>

#include "kernels/common/layers.h"

namespace bench::train {

/// Memory on the device that trains, which lasts as long as its engine.
using Address = std::byte*;

/// The layers on one kind of device. Activations, weights and their gradients are in its working precision; all else
/// is fp32. A call may only queue its work.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// The bytes of a value in the working precision.
  virtual size_t value_bytes() const { return sizeof(float); }
  /// Whether images and filters are NCHW, and not NHWC.
  virtual bool has_channels_first() const { return false; }
  /// Loss scaling multiplies gradients by this, so that small ones do not underflow in 16 bits.
  virtual float loss_scale() const { return 1; }

  /// Zeroed. Throws Unavailable.
  virtual Address allocate(size_t bytes) = 0;
  virtual void write(Address to, std::span<const std::byte> from) = 0;
  /// Waits. `working` says whether the values are in the working precision.
  virtual void read(std::span<float> to, Address from, bool working) = 0;
  /// From fp32 to the working precision.
  virtual void convert(size_t count, Address from, Address to) = 0;
  virtual void wait() {}

  virtual void convolve(const kernels::Convolution& shape, Address input, Address weights, Address output) = 0;
  virtual void convolve_backward_data(const kernels::Convolution& shape, Address output_gradient, Address weights,
                                      Address input_gradient, bool add) = 0;
  virtual void convolve_backward_weights(const kernels::Convolution& shape, Address input, Address output_gradient,
                                         Address weight_gradient) = 0;

  // As in kernels/cpu/layers.h.
  virtual void batch_norm(const kernels::BatchNorm& norm, Address input, Address shortcut, Address output) = 0;
  virtual void batch_norm_backward(const kernels::BatchNorm& norm, Address input, Address output, Address gradient) = 0;
  virtual void pool(kernels::Pooling kind, const kernels::FeatureMaps& maps, Address input, Address output) = 0;
  virtual void pool_backward(kernels::Pooling kind, const kernels::FeatureMaps& maps, Address input, Address output,
                             Address output_gradient, Address input_gradient) = 0;

  struct Loss {
    kernels::FeatureMaps maps;
    Address logits, bias, labels, losses, gradient, bias_gradient;
  };
  virtual void cross_entropy(const Loss& loss) = 0;

  /// Master parameters in fp32, and the copy that the layers use. They are one array unless the copy has 16 bits.
  struct ParameterGroup {
    size_t count = 0;
    Address master = nullptr, copy = nullptr, velocity = nullptr, gradient = nullptr;
  };
  virtual void update(const kernels::SgdOptions& options, const ParameterGroup& group) = 0;
};

}  // namespace bench::train
