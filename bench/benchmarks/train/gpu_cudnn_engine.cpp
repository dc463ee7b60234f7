#include "bench/benchmarks/train/gpu_cudnn_engine.h"

#include <algorithm>
#include <map>

#include "bench/benchmarks/train/gpu_cudnn.h"
#include "kernels/common/errors.h"
#include "kernels/cuda/elements.h"
#include "kernels/cuda/training.h"

namespace bench::gpu {
namespace {

using namespace kernels::cuda;
using namespace cudnn;
using kernels::Convolution;
using kernels::FeatureMaps;
using kernels::Pooling;
using train::Address;

constexpr std::array<TrainingPrecision, 4> kPrecisions{
    {{"fp32", DataType::fp32, kFloat, CUDA_R_32F, kFmaMath, 0, 0.05},
     {"tf32", DataType::fp32, kFloat, CUDA_R_32F, kDefaultMath, 8, 0.3},
     {"fp16", DataType::fp16, kHalf, CUDA_R_16F, kTensorOpMath, 0, 0.3},
     {"bf16", DataType::bf16, kBfloat16, CUDA_R_16BF, kTensorOpMath, 8, 0.6}}};

constexpr float kOne = 1;
constexpr float kZero = 0;

class CudnnEngine : public train::Engine {
 public:
  CudnnEngine(const Card& card, const TrainingPrecision& format, bool channels_first, size_t workspace_bytes)
      : stream_(card.stream()),
        format_(format),
        channels_first_(channels_first),
        handle_(make(api().Create, api().Destroy)),
        workspace_(workspace_bytes) {
    require(api().SetStream(handle_.get(), stream_.get()), "setup");
  }

  size_t value_bytes() const override { return element_bytes(format_.cuda_type); }
  bool has_channels_first() const override { return channels_first_; }
  float loss_scale() const override { return format_.data_type == DataType::fp16 ? 64 : 1; }

  Address allocate(size_t bytes) override {
    Address array = arrays_.emplace_back(bytes).data();
    check(cudaMemsetAsync(array, 0, bytes, stream_.get()), "cudaMemsetAsync");
    return array;
  }
  void write(Address to, std::span<const std::byte> from) override {
    stream_.upload(to, from);
    wait();
  }
  void read(std::span<float> to, Address from, bool working) override {
    const cudaDataType type = working ? format_.cuda_type : CUDA_R_32F;
    std::vector<std::byte> bytes(to.size() * element_bytes(type));
    stream_.download(bytes, from);
    wait();
    for (size_t i = 0; i < to.size(); ++i)
      to[i] = static_cast<float>(decode_element(type, &bytes[i * element_bytes(type)]));
  }
  void convert(size_t count, Address from, Address to) override {
    check(launch_convert(stream_.get(), format_.data_type, count, to, from), "convert kernel");
  }
  void wait() override { stream_.wait(); }

  void convolve(const Convolution& shape, Address input, Address weights, Address output) override {
    run(shape, api().FindConvolutionForwardAlgorithmEx, api().ConvolutionForward, {tensor(shape.input), input},
        {filter(shape), weights}, {tensor(shape.output()), output}, /*add=*/false);
  }
  void convolve_backward_data(const Convolution& shape, Address output_gradient, Address weights,
                              Address input_gradient, bool add) override {
    run(shape, api().FindConvolutionBackwardDataAlgorithmEx, api().ConvolutionBackwardData, {filter(shape), weights},
        {tensor(shape.output()), output_gradient}, {tensor(shape.input), input_gradient}, add);
  }
  void convolve_backward_weights(const Convolution& shape, Address input, Address output_gradient,
                                 Address weight_gradient) override {
    run(shape, api().FindConvolutionBackwardFilterAlgorithmEx, api().ConvolutionBackwardFilter,
        {tensor(shape.input), input}, {tensor(shape.output()), output_gradient}, {filter(shape), weight_gradient},
        /*add=*/false);
  }

  void batch_norm(const kernels::BatchNorm& norm, Address input, Address shortcut, Address output) override {
    const NormState& state = state_of(norm);
    Object maps = tensor(norm.maps);
    const auto channels = static_cast<size_t>(norm.maps.channels);
    float* kept = norm.statistics;
    require(api().BatchNormalizationForwardTrainingEx(
                handle_.get(), norm_mode(), kBatchNormOnly, &kOne, &kZero, maps, input, nullptr, nullptr, maps, output,
                state.parameter_descriptor.get(), norm.parameters, norm.parameters + channels, kernels::kNormMomentum,
                kept + 2 * channels, kept + 3 * channels, kEpsilon, kept, kept + channels, nullptr, workspace_.data(),
                workspace_.size(), state.reserve, state.reserve_bytes),
            "batch normalisation");
    if (norm.relu)
      check(launch_relu(stream_.get(), format_.data_type, norm.maps.values() * value_bytes(), output, shortcut),
            "ReLU kernel");
  }

  void batch_norm_backward(const kernels::BatchNorm& norm, Address input, Address output, Address gradient) override {
    if (norm.relu)
      check(
          launch_relu_backward(stream_.get(), format_.data_type, norm.maps.values() * value_bytes(), gradient, output),
          "ReLU kernel");
    const NormState& state = state_of(norm);
    Object maps = tensor(norm.maps);
    const auto channels = static_cast<size_t>(norm.maps.channels);
    require(api().BatchNormalizationBackwardEx(handle_.get(), norm_mode(), kBatchNormOnly, &kOne, &kZero, &kOne, &kZero,
                                               maps, input, nullptr, nullptr, maps, gradient, nullptr, nullptr, maps,
                                               output, state.parameter_descriptor.get(), norm.parameters, nullptr,
                                               norm.gradients, norm.gradients + channels, kEpsilon, norm.statistics,
                                               norm.statistics + channels, nullptr, workspace_.data(),
                                               workspace_.size(), state.reserve, state.reserve_bytes),
            "batch normalisation");
  }

  void pool(Pooling kind, const FeatureMaps& maps, Address input, Address output) override {
    require(api().PoolingForward(handle_.get(), window(kind, maps).get(), &kOne, tensor(maps), input, &kZero,
                                 tensor(pooled(maps, kind)), output),
            "pooling");
  }
  void pool_backward(Pooling kind, const FeatureMaps& maps, Address input, Address output, Address output_gradient,
                     Address input_gradient) override {
    Object small = tensor(pooled(maps, kind));
    require(api().PoolingBackward(handle_.get(), window(kind, maps).get(), &kOne, small, output, small, output_gradient,
                                  tensor(maps), input, &kZero, tensor(maps), input_gradient),
            "pooling");
  }

  void cross_entropy(const Loss& loss) override {
    Address& sums = loss_sums_[loss.losses];
    if (sums == nullptr) sums = allocate(loss.maps.pixels() * sizeof(float));
    check(launch_loss(stream_.get(), format_.data_type, loss.maps.batch, loss.maps.channels, loss_scale(),
                      {loss.logits, loss.bias, loss.labels, loss.losses, sums, loss.gradient, loss.bias_gradient}),
          "loss kernel");
  }

  void update(const kernels::SgdOptions& options, const ParameterGroup& group) override {
    check(launch_sgd_step(stream_.get(), group.copy == group.master ? DataType::fp32 : format_.data_type, group.count,
                          {options.learning_rate, options.momentum, options.weight_decay, options.gradient_factor},
                          group.master, group.velocity, group.copy, group.gradient),
          "update kernel");
  }

 private:
  // kNormEpsilon is a float just under 1e-5, which older releases reject.
  static constexpr double kEpsilon = 1e-5;

  struct Operand {
    Object description;
    Address values;
  };
  struct ConvolutionPlan {
    Owned convolution;
    int algorithm = 0;
  };
  struct NormState {
    Owned parameter_descriptor;
    Address reserve = nullptr;
    size_t reserve_bytes = 0;
  };

  int layout() const { return channels_first_ ? kChannelsFirst : kChannelsLast; }
  int norm_mode() const { return channels_first_ ? kSpatialNorm : kPersistentNorm; }

  Object tensor(const FeatureMaps& maps) {
    Owned& kept = tensors_[maps];
    if (kept) return kept.get();
    kept = make(api().CreateTensorDescriptor, api().DestroyTensorDescriptor);
    require(api().SetTensor4dDescriptor(kept.get(), layout(), format_.cudnn_type, maps.batch, maps.channels, maps.side,
                                        maps.side),
            "tensor");
    return kept.get();
  }

  Object filter(const Convolution& shape) {
    Owned& kept = filters_[shape];
    if (kept) return kept.get();
    kept = make(api().CreateFilterDescriptor, api().DestroyFilterDescriptor);
    require(api().SetFilter4dDescriptor(kept.get(), format_.cudnn_type, layout(), shape.filters, shape.input.channels,
                                        shape.window, shape.window),
            "filter");
    return kept.get();
  }

  static Owned window(Pooling kind, const FeatureMaps& maps) {
    Owned made = make(api().CreatePoolingDescriptor, api().DestroyPoolingDescriptor);
    require(
        kind == Pooling::max
            ? api().SetPooling2dDescriptor(made.get(), kMaxPooling, kPropagateNan, 3, 3, 1, 1, 2, 2)
            : api().SetPooling2dDescriptor(made.get(), kMeanPooling, kPropagateNan, maps.side, maps.side, 0, 0, 1, 1),
        "pooling");
    return made;
  }

  const NormState& state_of(const kernels::BatchNorm& norm) {
    NormState& state = norms_[norm.statistics];
    if (state.parameter_descriptor) return state;
    state.parameter_descriptor = make(api().CreateTensorDescriptor, api().DestroyTensorDescriptor);
    require(api().DeriveBNTensorDescriptor(state.parameter_descriptor.get(), tensor(norm.maps), norm_mode()),
            "batch normalisation");
    require(api().GetBatchNormalizationTrainingExReserveSpaceSize(handle_.get(), norm_mode(), kBatchNormOnly, nullptr,
                                                                  tensor(norm.maps), &state.reserve_bytes),
            "batch normalisation");
    if (state.reserve_bytes > 0) state.reserve = allocate(state.reserve_bytes);
    Object maps = tensor(norm.maps);
    size_t forward = 0;
    size_t backward = 0;
    require(api().GetBatchNormalizationForwardTrainingExWorkspaceSize(handle_.get(), norm_mode(), kBatchNormOnly, maps,
                                                                      nullptr, maps, state.parameter_descriptor.get(),
                                                                      nullptr, &forward),
            "batch normalisation");
    require(api().GetBatchNormalizationBackwardExWorkspaceSize(handle_.get(), norm_mode(), kBatchNormOnly, maps,
                                                               nullptr, maps, nullptr, maps,
                                                               state.parameter_descriptor.get(), nullptr, &backward),
            "batch normalisation");
    if (const size_t needed = std::max(forward, backward); needed > workspace_.size()) {
      wait();
      workspace_ = DeviceBuffer(needed);
    }
    return state;
  }

  bool is_usable(const AlgorithmPerf& perf) const {
    if (perf.status != kSuccess || perf.workspace > workspace_.size()) return false;
    // fp32 must not be computed in a lower precision.
    if (perf.math == kTensorOpMathAllowConversion) return false;
    return format_.math != kFmaMath || perf.math != kTensorOpMath;
  }

  /// Times the algorithms, which overwrites the result's array.
  ConvolutionPlan autotune(const Convolution& shape, Find* find, const Operand& first, const Operand& second,
                           const Operand& result) {
    ConvolutionPlan plan{make(api().CreateConvolutionDescriptor, api().DestroyConvolutionDescriptor)};
    Object convolution = plan.convolution.get();
    require(api().SetConvolution2dDescriptor(convolution, shape.padding(), shape.padding(), shape.stride, shape.stride,
                                             1, 1, kCrossCorrelation, kFloat),
            "convolution");
    require(api().SetConvolutionMathType(convolution, format_.math), "convolution");
    std::array<AlgorithmPerf, 32> timings{};
    int count = 0;
    require(find(handle_.get(), first.description, first.values, second.description, second.values, convolution,
                 result.description, result.values, static_cast<int>(timings.size()), &count, timings.data(),
                 workspace_.data(), workspace_.size()),
            "search for an algorithm");
    heartbeat();
    // They come fastest first.
    const auto tried = std::span(timings).first(static_cast<size_t>(count));
    const auto best = std::ranges::find_if(tried, [this](const AlgorithmPerf& perf) { return is_usable(perf); });
    if (best == tried.end()) throw kernels::Unavailable("cuDNN has no algorithm for this precision on this card");
    if (format_.math != kFmaMath) require(api().SetConvolutionMathType(convolution, best->math), "convolution");
    plan.algorithm = best->algorithm;
    return plan;
  }

  void run(const Convolution& shape, Find* find, Convolve* apply, const Operand& first, const Operand& second,
           const Operand& result, bool add) {
    ConvolutionPlan& plan = plans_[{shape, reinterpret_cast<uintptr_t>(apply)}];
    if (!plan.convolution) plan = autotune(shape, find, first, second, result);
    require(apply(handle_.get(), &kOne, first.description, first.values, second.description, second.values,
                  plan.convolution.get(), plan.algorithm, workspace_.data(), workspace_.size(), add ? &kOne : &kZero,
                  result.description, result.values),
            "convolution");
  }

  const Stream& stream_;
  const TrainingPrecision& format_;
  bool channels_first_;
  Owned handle_;
  DeviceBuffer workspace_;
  std::vector<DeviceBuffer> arrays_;
  std::map<FeatureMaps, Owned> tensors_;
  std::map<Convolution, Owned> filters_;
  std::map<std::pair<Convolution, uintptr_t>, ConvolutionPlan> plans_;
  std::map<const float*, NormState> norms_;
  std::map<Address, Address> loss_sums_;
};

}  // namespace

const TrainingPrecision& format_of(const std::string& precision) {
  return *std::ranges::find(kPrecisions, precision, &TrainingPrecision::name);
}

std::unique_ptr<train::Engine> make_cudnn_engine(const Card& card, const TrainingPrecision& format, bool channels_first,
                                                 size_t workspace_bytes) {
  return std::make_unique<CudnnEngine>(card, format, channels_first, workspace_bytes);
}

}  // namespace bench::gpu
