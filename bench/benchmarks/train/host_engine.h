#pragma once

#include <deque>

#include "bench/benchmarks/train/engine.h"
#include "kernels/common/host_buffer.h"

namespace bench::train {

/// fp32 on the CPU. Its convolutions are plain loops, which makes it the reference for the others.
class HostEngine : public Engine {
 public:
  Address allocate(size_t bytes) override;
  void write(Address to, std::span<const std::byte> from) override;
  void read(std::span<float> to, Address from, bool working) override;
  void convert(size_t count, Address from, Address to) override;

  void convolve(const kernels::Convolution& shape, Address input, Address weights, Address output) override;
  void convolve_backward_data(const kernels::Convolution& shape, Address output_gradient, Address weights,
                              Address input_gradient, bool add) override;
  void convolve_backward_weights(const kernels::Convolution& shape, Address input, Address output_gradient,
                                 Address weight_gradient) override;
  void batch_norm(const kernels::BatchNorm& norm, Address input, Address shortcut, Address output) override;
  void batch_norm_backward(const kernels::BatchNorm& norm, Address input, Address output, Address gradient) override;
  void pool(kernels::Pooling kind, const kernels::FeatureMaps& maps, Address input, Address output) override;
  void pool_backward(kernels::Pooling kind, const kernels::FeatureMaps& maps, Address input, Address output,
                     Address output_gradient, Address input_gradient) override;
  void cross_entropy(const Loss& loss) override;
  void update(const kernels::SgdOptions& options, const ParameterGroup& group) override;

 private:
  std::deque<kernels::HostBuffer> buffers_;
};

inline float* floats(Address address) { return reinterpret_cast<float*>(address); }

}  // namespace bench::train
