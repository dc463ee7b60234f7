#include "bench/benchmarks/train/onednn_engine.h"

#include <fmt/core.h>

#include <dnnl.hpp>
#include <map>

#include "bench/benchmarks/train/host_engine.h"
#include "kernels/cpu/layers.h"

namespace bench::train {
namespace {

using dnnl::memory;
using kernels::Convolution;
using Forward = dnnl::convolution_forward;
using BackwardData = dnnl::convolution_backward_data;
using BackwardWeights = dnnl::convolution_backward_weights;

memory::desc describe(const kernels::FeatureMaps& maps) {
  return {{maps.batch, maps.channels, maps.side, maps.side}, memory::data_type::f32, memory::format_tag::nhwc};
}

memory::desc describe_weights(const Convolution& shape, memory::format_tag format) {
  return {{shape.filters, shape.input.channels, shape.window, shape.window}, memory::data_type::f32, format};
}

/// A primitive, with the layout in which it wants its weights.
struct Pass {
  dnnl::primitive primitive;
  memory::desc weights;
};

struct Passes {
  Pass forward, backward_data, backward_weights;
};

Passes make_passes(const Convolution& shape, const dnnl::engine& engine) {
  const memory::desc input = describe(shape.input);
  const memory::desc output = describe(shape.output());
  const memory::desc weights = describe_weights(shape, memory::format_tag::any);
  const memory::dims strides{shape.stride, shape.stride};
  const memory::dims padding{shape.padding(), shape.padding()};
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  constexpr auto kTraining = dnnl::prop_kind::forward_training;
#if DNNL_VERSION_MAJOR >= 3
  const Forward::primitive_desc forward(engine, kTraining, kDirect, input, weights, output, strides, padding, padding);
  const BackwardData::primitive_desc backward_data(engine, kDirect, input, weights, output, strides, padding, padding,
                                                   forward);
  const BackwardWeights::primitive_desc backward_weights(engine, kDirect, input, weights, output, strides, padding,
                                                         padding, forward);
#else
  const Forward::primitive_desc forward({kTraining, kDirect, input, weights, output, strides, padding, padding},
                                        engine);
  const BackwardData::primitive_desc backward_data({kDirect, input, weights, output, strides, padding, padding}, engine,
                                                   forward);
  const BackwardWeights::primitive_desc backward_weights({kDirect, input, weights, output, strides, padding, padding},
                                                         engine, forward);
#endif
  return {{Forward(forward), forward.weights_desc()},
          {BackwardData(backward_data), backward_data.weights_desc()},
          {BackwardWeights(backward_weights), backward_weights.diff_weights_desc()}};
}

class OneDnnEngine : public HostEngine {
 public:
  void convolve(const Convolution& shape, Address input, Address weights, Address output) override {
    const Pass& pass = passes_of(shape).forward;
    run(pass.primitive, {{DNNL_ARG_SRC, wrap(shape.input, input)},
                         {DNNL_ARG_WEIGHTS, reordered_weights(pass, shape, weights)},
                         {DNNL_ARG_DST, wrap(shape.output(), output)}});
  }

  void convolve_backward_data(const Convolution& shape, Address output_gradient, Address weights,
                              Address input_gradient, bool add) override {
    const Pass& pass = passes_of(shape).backward_data;
    // This primitive cannot add to its output.
    Address target = add ? reserve(summand_, shape.input.values() * sizeof(float)) : input_gradient;
    run(pass.primitive, {{DNNL_ARG_DIFF_DST, wrap(shape.output(), output_gradient)},
                         {DNNL_ARG_WEIGHTS, reordered_weights(pass, shape, weights)},
                         {DNNL_ARG_DIFF_SRC, wrap(shape.input, target)}});
    if (add) kernels::cpu::add(shape.input.values(), floats(target), floats(input_gradient));
  }

  void convolve_backward_weights(const Convolution& shape, Address input, Address output_gradient,
                                 Address weight_gradient) override {
    const Pass& pass = passes_of(shape).backward_weights;
    const memory blocked(pass.weights, engine_, reserve(blocked_, pass.weights.get_size()));
    run(pass.primitive, {{DNNL_ARG_SRC, wrap(shape.input, input)},
                         {DNNL_ARG_DIFF_DST, wrap(shape.output(), output_gradient)},
                         {DNNL_ARG_DIFF_WEIGHTS, blocked}});
    reorder(blocked, {describe_weights(shape, memory::format_tag::ohwi), engine_, weight_gradient});
  }

 private:
  using Scratch = std::unique_ptr<kernels::HostBuffer>;

  static Address reserve(Scratch& scratch, size_t bytes) {
    if (!scratch || scratch->bytes().size() < bytes)
      scratch = std::make_unique<kernels::HostBuffer>(bytes, kernels::Pages::huge);
    return scratch->bytes().data();
  }

  const Passes& passes_of(const Convolution& shape) {
    const auto found = passes_.find(shape);
    return found != passes_.end() ? found->second : passes_[shape] = make_passes(shape, engine_);
  }

  memory wrap(const kernels::FeatureMaps& maps, Address values) const { return {describe(maps), engine_, values}; }

  memory reordered_weights(const Pass& pass, const Convolution& shape, Address weights) {
    memory blocked(pass.weights, engine_, reserve(blocked_, pass.weights.get_size()));
    reorder({describe_weights(shape, memory::format_tag::ohwi), engine_, weights}, blocked);
    return blocked;
  }

  void reorder(const memory& from, const memory& to) {
    run(dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
  }

  void run(const dnnl::primitive& primitive, const std::unordered_map<int, memory>& arguments) {
    primitive.execute(stream_, arguments);
    stream_.wait();
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  std::map<Convolution, Passes> passes_;
  Scratch blocked_, summand_;
};

}  // namespace

std::unique_ptr<Engine> make_onednn_engine() { return std::make_unique<OneDnnEngine>(); }

std::string onednn_version() {
  const dnnl::version_t* version = dnnl::version();
  return fmt::format("oneDNN {}.{}.{}", version->major, version->minor, version->patch);
}

}  // namespace bench::train
