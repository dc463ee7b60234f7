#include "bench/benchmarks/train/host_engine.h"

#include <algorithm>

#include "kernels/cpu/layers.h"

namespace bench::train {

namespace cpu = kernels::cpu;
using kernels::Convolution;

Address HostEngine::allocate(size_t bytes) { return buffers_.emplace_back(bytes, kernels::Pages::huge).bytes().data(); }
void HostEngine::write(Address to, std::span<const std::byte> from) { std::ranges::copy(from, to); }
void HostEngine::read(std::span<float> to, Address from, bool /*working*/) {
  std::copy_n(floats(from), to.size(), to.begin());
}
void HostEngine::convert(size_t count, Address from, Address to) { std::copy_n(floats(from), count, floats(to)); }

void HostEngine::convolve(const Convolution& shape, Address input, Address weights, Address output) {
  cpu::convolve(shape, floats(input), floats(weights), floats(output));
}

void HostEngine::convolve_backward_data(const Convolution& shape, Address output_gradient, Address weights,
                                        Address input_gradient, bool add) {
  if (!add) std::fill_n(floats(input_gradient), shape.input.values(), 0);
  cpu::convolve_backward_data(shape, floats(output_gradient), floats(weights), floats(input_gradient));
}

void HostEngine::convolve_backward_weights(const Convolution& shape, Address input, Address output_gradient,
                                           Address weight_gradient) {
  cpu::convolve_backward_weights(shape, floats(input), floats(output_gradient), floats(weight_gradient));
}

void HostEngine::batch_norm(const kernels::BatchNorm& norm, Address input, Address shortcut, Address output) {
  cpu::batch_norm(norm, floats(input), floats(shortcut), floats(output));
}

void HostEngine::batch_norm_backward(const kernels::BatchNorm& norm, Address input, Address output, Address gradient) {
  cpu::batch_norm_backward(norm, floats(input), floats(output), floats(gradient));
}

void HostEngine::pool(kernels::Pooling kind, const kernels::FeatureMaps& maps, Address input, Address output) {
  cpu::pool(kind, maps, floats(input), floats(output));
}

void HostEngine::pool_backward(kernels::Pooling kind, const kernels::FeatureMaps& maps, Address input, Address output,
                               Address output_gradient, Address input_gradient) {
  cpu::pool_backward(kind, maps, floats(input), floats(output), floats(output_gradient), floats(input_gradient));
}

void HostEngine::cross_entropy(const Loss& loss) {
  cpu::cross_entropy(loss.maps, floats(loss.logits), floats(loss.bias), reinterpret_cast<const int*>(loss.labels),
                     floats(loss.losses), floats(loss.gradient), floats(loss.bias_gradient));
}

void HostEngine::update(const kernels::SgdOptions& options, const ParameterGroup& group) {
  cpu::update(options, group.count, floats(group.master), floats(group.velocity), floats(group.gradient));
}

}  // namespace bench::train
