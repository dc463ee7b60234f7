#include "bench/benchmarks/train/gpu_cudnn_engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "bench/benchmarks/train/checks.h"
#include "kernels/common/errors.h"
#include "kernels/cuda/cudnn_api.h"
#include "kernels/cuda/elements.h"
#include "kernels/cuda/libraries.h"
#include "kernels/cuda/training.h"
#include "reports/support/units.h"

namespace bench::gpu {
namespace {

using namespace kernels::cuda;
using namespace kernels::cudnn;
using kernels::Convolution;
using kernels::Maps;
using kernels::Pooling;
using train::Address;

struct Api {
  kernels::DynamicLibrary library = load_nvidia_library({"libcudnn.so.9", "libcudnn.so.8"}, wheel_of("cudnn"));
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define CUDNN_MEMBER(name, ...) std::add_pointer_t<__VA_ARGS__> name = library.get<__VA_ARGS__>("cudnn" #name);
  CUDNN_FUNCTIONS(CUDNN_MEMBER)
#undef CUDNN_MEMBER
};

const Api& api() {
  static const Api functions;
  return functions;
}

void require(int status, const char* what) {
  if (status == kSuccess) return;
  // The two releases number their errors differently, and name them alike.
  const std::string name = api().GetErrorString(status);
  const std::string message = fmt::format("cuDNN's {}: {}", what, name);
  for (const char* lack : {"NOT_SUPPORTED", "ALLOC", "MISMATCH", "SUBLIBRARY", "NOT_INITIALIZED"}) {
    if (name.find(lack) != std::string::npos) throw kernels::Unavailable(message);
  }
  throw std::runtime_error(message);
}

using Owned = std::shared_ptr<void>;

Owned make(Create* create, Destroy* destroy) {
  Object object = nullptr;
  require(create(&object), "setup");
  return {object, destroy};
}

struct Format {
  const char* name;
  Number number;
  int cudnn_type;
  cudaDataType cuda_type;
  int math;
  double least_capability;
  /// Of the small network's gradients. Rounding switches ReLUs, so it is far above the type's own step.
  double tolerance;
};

constexpr std::array<Format, 4> kFormats{{{"fp32", Number::fp32, kFloat, CUDA_R_32F, kPlainMath, 0, 0.05},
                                          {"tf32", Number::fp32, kFloat, CUDA_R_32F, kDefaultMath, 8, 0.3},
                                          {"fp16", Number::fp16, kHalf, CUDA_R_16F, kTensorMath, 0, 0.3},
                                          {"bf16", Number::bf16, kBfloat16, CUDA_R_16BF, kTensorMath, 8, 0.6}}};

const Format& format_of(const std::string& precision) { return *std::ranges::find(kFormats, precision, &Format::name); }

constexpr float kOne = 1;
constexpr float kZero = 0;

class CudnnEngine : public train::Engine {
 public:
  CudnnEngine(const Card& card, const Format& format, bool channels_first, size_t workspace_bytes)
      : stream_(card.stream()),
        format_(format),
        channels_first_(channels_first),
        handle_(make(api().Create, api().Destroy)),
        workspace_(workspace_bytes) {
    require(api().SetStream(handle_.get(), stream_.get()), "setup");
  }

  size_t width() const override { return element_bytes(format_.cuda_type); }
  bool has_channels_first() const override { return channels_first_; }
  float loss_scale() const override { return format_.number == Number::fp16 ? 64 : 1; }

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
    check(launch_convert(stream_.get(), format_.number, count, to, from), "convert kernel");
  }
  void wait() override { stream_.wait(); }

  void convolve(const Convolution& shape, Address input, Address weights, Address output) override {
    run(shape, api().FindConvolutionForwardAlgorithmEx, api().ConvolutionForward, {tensor(shape.input), input},
        {filter(shape), weights}, {tensor(shape.output()), output}, false);
  }
  void convolve_back_to_input(const Convolution& shape, Address output_gradient, Address weights,
                              Address input_gradient, bool add) override {
    run(shape, api().FindConvolutionBackwardDataAlgorithmEx, api().ConvolutionBackwardData, {filter(shape), weights},
        {tensor(shape.output()), output_gradient}, {tensor(shape.input), input_gradient}, add);
  }
  void convolve_back_to_weights(const Convolution& shape, Address input, Address output_gradient,
                                Address weight_gradient) override {
    run(shape, api().FindConvolutionBackwardFilterAlgorithmEx, api().ConvolutionBackwardFilter,
        {tensor(shape.input), input}, {tensor(shape.output()), output_gradient}, {filter(shape), weight_gradient},
        false);
  }

  void normalize(const kernels::Norm& norm, Address input, Address shortcut, Address output) override {
    const NormState& state = state_of(norm);
    Object maps = tensor(norm.maps);
    const auto channels = static_cast<size_t>(norm.maps.channels);
    float* kept = norm.statistics;
    require(api().BatchNormalizationForwardTrainingEx(
                handle_.get(), norm_mode(), kNormAlone, &kOne, &kZero, maps, input, nullptr, nullptr, maps, output,
                state.vectors.get(), norm.parameters, norm.parameters + channels, kernels::kNormMomentum,
                kept + 2 * channels, kept + 3 * channels, kEpsilon, kept, kept + channels, nullptr, workspace_.data(),
                workspace_.size(), state.reserve, state.reserve_bytes),
            "batch normalisation");
    if (norm.relu)
      check(launch_relu(stream_.get(), format_.number, norm.maps.values() * width(), output, shortcut), "ReLU kernel");
  }

  void normalize_back(const kernels::Norm& norm, Address input, Address output, Address gradient) override {
    if (norm.relu)
      check(launch_relu_backward(stream_.get(), format_.number, norm.maps.values() * width(), gradient, output),
            "ReLU kernel");
    const NormState& state = state_of(norm);
    Object maps = tensor(norm.maps);
    const auto channels = static_cast<size_t>(norm.maps.channels);
    require(api().BatchNormalizationBackwardEx(
                handle_.get(), norm_mode(), kNormAlone, &kOne, &kZero, &kOne, &kZero, maps, input, nullptr, nullptr,
                maps, gradient, nullptr, nullptr, maps, output, state.vectors.get(), norm.parameters, nullptr,
                norm.gradients, norm.gradients + channels, kEpsilon, norm.statistics, norm.statistics + channels,
                nullptr, workspace_.data(), workspace_.size(), state.reserve, state.reserve_bytes),
            "batch normalisation");
  }

  void pool(Pooling kind, const Maps& maps, Address input, Address output) override {
    require(api().PoolingForward(handle_.get(), window(kind, maps).get(), &kOne, tensor(maps), input, &kZero,
                                 tensor(pooled(maps, kind)), output),
            "pooling");
  }
  void pool_back(Pooling kind, const Maps& maps, Address input, Address output, Address output_gradient,
                 Address input_gradient) override {
    Object small = tensor(pooled(maps, kind));
    require(api().PoolingBackward(handle_.get(), window(kind, maps).get(), &kOne, small, output, small, output_gradient,
                                  tensor(maps), input, &kZero, tensor(maps), input_gradient),
            "pooling");
  }

  void cross_entropy(const Loss& loss) override {
    Address& sums = loss_sums_[loss.losses];
    if (sums == nullptr) sums = allocate(loss.maps.pixels() * sizeof(float));
    check(launch_loss(stream_.get(), format_.number, loss.maps.batch, loss.maps.channels, loss_scale(),
                      {loss.logits, loss.bias, loss.labels, loss.losses, sums, loss.gradient, loss.bias_gradient}),
          "loss kernel");
  }

  void update(const kernels::Update& rule, const Group& group) override {
    check(launch_sgd_step(stream_.get(), group.copy == group.master ? Number::fp32 : format_.number, group.count,
                          {rule.rate, rule.momentum, rule.decay, rule.gradient_factor}, group.master, group.velocity,
                          group.copy, group.gradient),
          "update kernel");
  }

 private:
  // The float is a hair under 1e-5, which older releases refuse.
  static constexpr double kEpsilon = 1e-5;

  struct Operand {
    Object description;
    Address values;
  };
  struct Choice {
    Owned convolution;
    int algorithm = 0;
  };
  struct NormState {
    Owned vectors;
    Address reserve = nullptr;
    size_t reserve_bytes = 0;
  };

  int layout() const { return channels_first_ ? kChannelsFirst : kChannelsLast; }
  int norm_mode() const { return channels_first_ ? kSpatialNorm : kPersistentNorm; }

  Object tensor(const Maps& maps) {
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

  static Owned window(Pooling kind, const Maps& maps) {
    Owned made = make(api().CreatePoolingDescriptor, api().DestroyPoolingDescriptor);
    require(
        kind == Pooling::most
            ? api().SetPooling2dDescriptor(made.get(), kMaxPooling, kPropagateNan, 3, 3, 1, 1, 2, 2)
            : api().SetPooling2dDescriptor(made.get(), kMeanPooling, kPropagateNan, maps.side, maps.side, 0, 0, 1, 1),
        "pooling");
    return made;
  }

  const NormState& state_of(const kernels::Norm& norm) {
    NormState& state = norms_[norm.statistics];
    if (state.vectors) return state;
    state.vectors = make(api().CreateTensorDescriptor, api().DestroyTensorDescriptor);
    require(api().DeriveBNTensorDescriptor(state.vectors.get(), tensor(norm.maps), norm_mode()), "batch normalisation");
    require(api().GetBatchNormalizationTrainingExReserveSpaceSize(handle_.get(), norm_mode(), kNormAlone, nullptr,
                                                                  tensor(norm.maps), &state.reserve_bytes),
            "batch normalisation");
    if (state.reserve_bytes > 0) state.reserve = allocate(state.reserve_bytes);
    Object maps = tensor(norm.maps);
    size_t forward = 0;
    size_t backward = 0;
    require(api().GetBatchNormalizationForwardTrainingExWorkspaceSize(
                handle_.get(), norm_mode(), kNormAlone, maps, nullptr, maps, state.vectors.get(), nullptr, &forward),
            "batch normalisation");
    require(
        api().GetBatchNormalizationBackwardExWorkspaceSize(handle_.get(), norm_mode(), kNormAlone, maps, nullptr, maps,
                                                           nullptr, maps, state.vectors.get(), nullptr, &backward),
        "batch normalisation");
    if (const size_t needed = std::max(forward, backward); needed > workspace_.size()) {
      wait();
      workspace_ = DeviceBuffer(needed);
    }
    return state;
  }

  /// Times the algorithms, which overwrites the result's array.
  Choice choose(const Convolution& shape, Find* find, const Operand& first, const Operand& second,
                const Operand& result) {
    Choice choice{make(api().CreateConvolutionDescriptor, api().DestroyConvolutionDescriptor)};
    Object convolution = choice.convolution.get();
    require(api().SetConvolution2dDescriptor(convolution, shape.padding(), shape.padding(), shape.stride, shape.stride,
                                             1, 1, kCrossCorrelation, kFloat),
            "convolution");
    require(api().SetConvolutionMathType(convolution, format_.math), "convolution");
    std::array<Trial, 32> trials{};
    int count = 0;
    require(find(handle_.get(), first.description, first.values, second.description, second.values, convolution,
                 result.description, result.values, static_cast<int>(trials.size()), &count, trials.data(),
                 workspace_.data(), workspace_.size()),
            "search for an algorithm");
    heartbeat();
    // They come fastest first. fp32 must not pass through fewer bits than its name says.
    const auto tried = std::span(trials).first(static_cast<size_t>(count));
    const auto best = std::ranges::find_if(tried, [this](const Trial& trial) {
      return trial.status == kSuccess && trial.workspace <= workspace_.size() && trial.math != kConvertingMath &&
             (format_.math != kPlainMath || trial.math != kTensorMath);
    });
    if (best == tried.end()) throw kernels::Unavailable("cuDNN has no algorithm for this precision on this card");
    if (format_.math != kPlainMath) require(api().SetConvolutionMathType(convolution, best->math), "convolution");
    choice.algorithm = best->algorithm;
    return choice;
  }

  void run(const Convolution& shape, Find* find, Convolve* apply, const Operand& first, const Operand& second,
           const Operand& result, bool add) {
    Choice& choice = choices_[{shape, reinterpret_cast<uintptr_t>(apply)}];
    if (!choice.convolution) choice = choose(shape, find, first, second, result);
    require(apply(handle_.get(), &kOne, first.description, first.values, second.description, second.values,
                  choice.convolution.get(), choice.algorithm, workspace_.data(), workspace_.size(),
                  add ? &kOne : &kZero, result.description, result.values),
            "convolution");
  }

  const Stream& stream_;
  const Format& format_;
  bool channels_first_;
  Owned handle_;
  DeviceBuffer workspace_;
  std::vector<DeviceBuffer> arrays_;
  std::map<Maps, Owned> tensors_;
  std::map<Convolution, Owned> filters_;
  std::map<std::pair<Convolution, uintptr_t>, Choice> choices_;
  std::map<const float*, NormState> norms_;
  std::map<Address, Address> loss_sums_;
};

std::string library_name() {
  const size_t code = api().GetVersion();
  const size_t major = code >= 90000 ? 10000 : 1000;
  return fmt::format("cuDNN {}.{}.{}", code / major, code % major / 100, code % 100);
}

void require_usable_cudnn(const Card& card) {
  // On a card that it has dropped, cuDNN fails as it would on a broken one.
  if (api().GetVersion() >= 91100 && card.facts().compute_capability < 7.5)
    throw kernels::Unavailable(library_name() + " has dropped this card, which needs 9.10 or earlier");
  // cuDNN loads its own CUDA's cuBLASLt by name, and aborts if the loader does not know it.
  load_cublaslt({api().GetCudartVersion() / 1000});
}

}  // namespace

train::Processor cudnn_processor(Card& card, const Settings& settings, Layout layout) {
  try {
    require_usable_cudnn(card);
  } catch (const kernels::Unavailable& error) {
    send({.finding = reports::Finding{
              "cudnn_missing", reports::Severity::note, std::nullopt,
              fmt::format("No GPU was trained on, for want of cuDNN: {}.", error.what()),
              fmt::format("Install that, or NVIDIA's libcudnn9-cuda-{} package.", CUDART_VERSION / 1000)}});
    throw;
  }
  const double capability = card.facts().compute_capability.value_or(0);
  // A small workspace rules out the algorithms that take longest to try.
  const size_t workspace =
      std::min<size_t>(card.usable_memory() / 16, (settings.mode == Mode::quick ? 128 : 1024) * reports::kMiB);
  train::Processor processor{{"fp32", "fp16"}, 64};
  if (capability >= 8 && !settings.brief && settings.mode != Mode::quick)
    processor.precisions = {"fp32", "tf32", "fp16", "bf16"};
  processor.make_engine = [&card, capability, layout,
                           workspace](const std::string& precision) -> std::unique_ptr<train::Engine> {
    if (capability < format_of(precision).least_capability) throw kernels::Unavailable("this card has no " + precision);
    // cuDNN's kernels for tensor cores want channels last and the others channels first. It transposes for the rest.
    const bool on_tensor_cores = precision != "fp32" && capability >= 7;
    return std::make_unique<CudnnEngine>(card, format_of(precision), layout == Layout::fastest && !on_tensor_cores,
                                         workspace);
  };
  processor.check = [make_engine = processor.make_engine](const std::string& precision) {
    return train::check_against_reference(*make_engine(precision), format_of(precision).tolerance);
  };
  processor.overhead_bytes = [workspace](const train::Network& /*network*/) { return workspace; };
  // The engine has taken its workspace by then.
  processor.free_bytes = [&card, workspace] { return card.usable_memory() + workspace; };
  processor.while_busy = [&card] { card.take_reading(); };
  processor.measure = [&card](const Sampling& sampling, const Step& step) {
    Measurement measurement = card.measure_step(sampling, step);
    measurement.details["library"] = library_name();
    return measurement;
  };
  return processor;
}

}  // namespace bench::gpu
