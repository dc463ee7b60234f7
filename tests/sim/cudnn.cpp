// Stands in for libcudnn, from its manual. Small layers are computed in fp64; large ones only take time, and give
// zeros.

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/cuda/cudnn_api.h"
#include "kernels/cuda/elements.h"
#include "tests/sim/cudart_call.h"
#include "tests/sim/memory.h"
#include "tests/sim/streams.h"

using namespace sim;
using namespace kernels::cudnn;

namespace {

constexpr int kBadParameter = 2000;
constexpr int kNotSupported = 3000;
// Round figures that make reports plausible, and measure nothing. The second algorithm is the fastest.
constexpr std::array kAlgorithmShares{0.2, 0.5, 0.3};

struct Handle {
  cudaStream_t stream = nullptr;
};

/// A tensor or a filter.
struct Shape {
  cudaDataType type = CUDA_R_32F;
  size_t n = 0, c = 0, side = 0;
  bool channels_first = false;

  /// Where a value lies, given its place with the channels last, which is how the layers here compute.
  size_t place_of(size_t index) const {
    const size_t pixels = side * side;
    return channels_first ? (index / c / pixels * c + index % c) * pixels + index / c % pixels : index;
  }
  size_t values() const { return n * c * side * side; }
  size_t bytes() const { return values() * kernels::cuda::element_bytes(type); }
  bool operator==(const Shape&) const = default;
};

/// Of a convolution or a pooling.
struct Window {
  size_t size = 0, padding = 0, stride = 1;
  int mode = 0;
  int math = kDefaultMath;
};

using Values = std::vector<double>;

struct Array {
  Array(const Shape* described, const void* address)
      : shape(*described), place(require_device(address, shape.bytes(), "an array for cuDNN")) {
    if (place.offset % 16 != 0) violation(cudaErrorMisalignedAddress, "an array for cuDNN is not aligned");
  }

  Values read() const {
    Values values(shape.values());
    const std::byte* bytes = place.allocation->read(place.offset, shape.bytes());
    for (size_t i = 0; i < values.size(); ++i)
      values[i] =
          kernels::cuda::decode_element(shape.type, bytes + shape.place_of(i) * (shape.bytes() / values.size()));
    return values;
  }

  void write(const Values& values) const {
    std::byte* bytes = place.allocation->write(place.offset, shape.bytes());
    for (size_t i = 0; i < values.size(); ++i)
      kernels::cuda::encode_element(shape.type, values[i], bytes + shape.place_of(i) * (shape.bytes() / values.size()));
  }

  void clear() const { clear_uncomputed(place, shape.bytes()); }

  Shape shape;
  Location place;
};

template <class Body>
int cudnn_call(Body body) {
  return runtime_call(body) == cudaSuccess ? kSuccess : kBadParameter;
}

void require(bool holds, const char* problem) {
  if (!holds) violation(cudaErrorInvalidValue, std::string("cuDNN: ") + problem);
}

/// Queues `compute`, or for a large layer, clears the results.
void enqueue(const Handle* handle, double seconds, bool large, const std::vector<Array>& results,
             const std::function<void()>& compute) {
  Stream& stream = launch_stream(handle->stream);
  stream.enqueue({seconds, [=, &device = stream.device] {
                    suffer_fault(device, Work::gemm);
                    large ? static_cast<void>(std::ranges::for_each(results, &Array::clear)) : compute();
                    if (large || !device.card.strikes(Fault::wrong_result, Work::gemm)) return false;
                    Values corrupted = results.front().read();
                    corrupted.front() += 100;
                    return results.front().write(corrupted), false;
                  }});
}

double traffic_seconds(const Shape& shape, double passes) {
  return memory_seconds(current_device().card, passes * static_cast<double>(shape.bytes()));
}

/// Calls `visit(input pixel, tap, output pixel)`.
template <class Visit>
void slide(const Shape& input, const Window& window, const Shape& output, Visit visit) {
  for (size_t to = 0; to < output.values() / output.c; ++to) {
    for (size_t tap = 0; tap < window.size * window.size; ++tap) {
      // Places in the padding wrap round to huge ones.
      const size_t row = to / output.side % output.side * window.stride + tap / window.size - window.padding;
      const size_t column = to % output.side * window.stride + tap % window.size - window.padding;
      if (row < input.side && column < input.side)
        visit((to / output.side / output.side * input.side + row) * input.side + column, tap, to);
    }
  }
}

void require_fit(const Shape& input, const Window& window, const Shape& output) {
  require(input.n == output.n && input.type == output.type &&
              output.side == (input.side + 2 * window.padding - window.size) / window.stride + 1,
          "the output does not have the shape that the window gives");
}

/// The arrays are the input, the filter and the output, and `result` is the place of the one that is computed.
void convolve(const Handle* handle, const std::array<Array, 3>& arrays, size_t result, Window window, int algorithm,
              float beta) {
  const auto& [input, filter, output] = arrays;
  window.size = filter.shape.side;
  require_fit(input.shape, window, output.shape);
  require(filter.shape.c == input.shape.c && filter.shape.n == output.shape.c && filter.shape.type == input.shape.type,
          "the filter does not fit");
  const Card& card = current_device().card;
  const double products = static_cast<double>(output.shape.values()) / static_cast<double>(output.shape.c) *
                          static_cast<double>(filter.shape.values());
  const char* units = input.shape.type != CUDA_R_32F ? (window.math == kTensorOpMath ? "fp16" : "fp32")
                      : window.math == kFmaMath      ? "fp32"
                                                     : "tf32";
  const double peak =
      card.spec.tflops.at(card.spec.tflops.contains(units) ? units : "fp32") * 1e12 * card.speed * card.clock_share();
  const double seconds =
      2 * products / peak / kAlgorithmShares.at(static_cast<size_t>(algorithm)) + traffic_seconds(output.shape, 1);
  enqueue(handle, seconds, is_too_large(std::max({input.shape.values(), filter.shape.values(), output.shape.values()})),
          {arrays.at(result)}, [=] {
            std::array<Values, 3> values{arrays[0].read(), arrays[1].read(), arrays[2].read()};
            if (beta == 0) std::ranges::fill(values.at(result), 0);
            const size_t channels = arrays[0].shape.c;
            const size_t filters = arrays[2].shape.c;
            slide(arrays[0].shape, window, arrays[2].shape, [&](size_t from, size_t tap, size_t to) {
              for (size_t k = 0; k < filters * channels; ++k) {
                const std::array at{from * channels + k % channels,
                                    (k / channels * window.size * window.size + tap) * channels + k % channels,
                                    to * filters + k / channels};
                values[result][at[result]] +=
                    values[(result + 1) % 3][at[(result + 1) % 3]] * values[(result + 2) % 3][at[(result + 2) % 3]];
              }
            });
            arrays.at(result).write(values.at(result));
          });
}

/// As the manual warns, the search overwrites the result.
int find(const Handle* handle, const Shape* shape, void* result, const Window* window, int* count,
         AlgorithmPerf* trials) {
  return cudnn_call([&] {
    const Array array(shape, result);
    enqueue(handle, 0, true, {array}, {});
    trials[0] = {2, kNotSupported};
    trials[1] = {1, kSuccess, 1, 0, 0, window->math};
    trials[2] = {0, kSuccess, 2, 0, 0, kDefaultMath};
    *count = 3;
  });
}

/// The sum over all pixels of `term(place, channel)`, for each channel.
template <class Term>
Values sums_of(const Shape& shape, Term term) {
  Values sums(shape.c);
  for (size_t i = 0; i < shape.values(); ++i) sums[i % shape.c] += term(i, i % shape.c);
  return sums;
}

int set_shape(Shape* shape, int format, int type, int n, int c, int height, int width) {
  if ((format != kChannelsLast && format != kChannelsFirst) || height != width || std::min({n, c, height}) < 1)
    return kBadParameter;
  *shape = {type == kFloat  ? CUDA_R_32F
            : type == kHalf ? CUDA_R_16F
                            : CUDA_R_16BF,
            static_cast<size_t>(n), static_cast<size_t>(c), static_cast<size_t>(height), format == kChannelsFirst};
  return shape->values() < size_t{1} << 31U ? kSuccess : kNotSupported;
}

size_t norm_workspace(const Shape& maps) { return static_cast<size_t>(maps.c) * 4096; }

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): it defines functions
#define OBJECT(name, Type)                                                  \
  int cudnnCreate##name(Type** made) { return *made = new Type, kSuccess; } \
  int cudnnDestroy##name(Type* made) { return delete made, kSuccess; }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

OBJECT(, Handle)
OBJECT(TensorDescriptor, Shape)
OBJECT(FilterDescriptor, Shape)
OBJECT(ConvolutionDescriptor, Window)
OBJECT(PoolingDescriptor, Window)

size_t cudnnGetVersion() { return 90000; }
size_t cudnnGetCudartVersion() { return machine().scenario.cublas_version.value_or(CUDART_VERSION * 10) / 10; }
const char* cudnnGetErrorString(int status) {
  return status == kNotSupported ? "CUDNN_STATUS_NOT_SUPPORTED" : "CUDNN_STATUS_BAD_PARAM";
}
int cudnnSetStream(Handle* handle, cudaStream_t stream) { return handle->stream = stream, kSuccess; }

int cudnnSetTensor4dDescriptor(Shape* shape, int format, int type, int n, int c, int height, int width) {
  return set_shape(shape, format, type, n, c, height, width);
}
int cudnnSetFilter4dDescriptor(Shape* shape, int type, int format, int n, int c, int height, int width) {
  return set_shape(shape, format, type, n, c, height, width);
}
int cudnnDeriveBNTensorDescriptor(Shape* vectors, const Shape* maps, int /*mode*/) {
  return *vectors = {CUDA_R_32F, 1, maps->c, 1}, kSuccess;
}
int cudnnSetConvolutionMathType(Window* window, int math) { return window->math = math, kSuccess; }

int cudnnSetConvolution2dDescriptor(Window* window, int pad_h, int pad_w, int stride_h, int stride_w, int dilation_h,
                                    int dilation_w, int mode, int sums) {
  *window = {0, static_cast<size_t>(pad_h), static_cast<size_t>(stride_h)};
  return pad_h == pad_w && stride_h == stride_w && dilation_h * dilation_w == 1 && mode == kCrossCorrelation &&
                 sums == kFloat
             ? kSuccess
             : kBadParameter;
}

int cudnnSetPooling2dDescriptor(Window* window, int mode, int /*nan*/, int height, int width, int pad_h, int pad_w,
                                int stride_h, int stride_w) {
  *window = {static_cast<size_t>(height), static_cast<size_t>(pad_h), static_cast<size_t>(stride_h), mode};
  return height == width && pad_h == pad_w && stride_h == stride_w ? kSuccess : kBadParameter;
}

int cudnnFindConvolutionForwardAlgorithmEx(Handle* handle, In /*first_shape*/, In /*first*/, In /*second_shape*/,
                                           In /*second*/, Window* window, Shape* shape, Out result, int /*most*/,
                                           int* count, AlgorithmPerf* trials, Out /*workspace*/, size_t /*bytes*/) {
  return find(handle, shape, result, window, count, trials);
}
[[gnu::alias("cudnnFindConvolutionForwardAlgorithmEx")]] decltype(cudnnFindConvolutionForwardAlgorithmEx)
    cudnnFindConvolutionBackwardDataAlgorithmEx;
[[gnu::alias("cudnnFindConvolutionForwardAlgorithmEx")]] decltype(cudnnFindConvolutionForwardAlgorithmEx)
    cudnnFindConvolutionBackwardFilterAlgorithmEx;

int cudnnConvolutionForward(Handle* handle, In /*alpha*/, Shape* x_shape, In x, Shape* w_shape, In w, Window* window,
                            int algorithm, Out /*workspace*/, size_t /*bytes*/, const float* beta, Shape* y_shape,
                            Out y) {
  return cudnn_call([&] {
    convolve(handle, {Array(x_shape, x), Array(w_shape, w), Array(y_shape, y)}, 2, *window, algorithm, *beta);
  });
}

int cudnnConvolutionBackwardData(Handle* handle, In /*alpha*/, Shape* w_shape, In w, Shape* y_shape, In dy,
                                 Window* window, int algorithm, Out /*workspace*/, size_t /*bytes*/, const float* beta,
                                 Shape* x_shape, Out dx) {
  return cudnn_call([&] {
    convolve(handle, {Array(x_shape, dx), Array(w_shape, w), Array(y_shape, dy)}, 0, *window, algorithm, *beta);
  });
}

int cudnnConvolutionBackwardFilter(Handle* handle, In /*alpha*/, Shape* x_shape, In x, Shape* y_shape, In dy,
                                   Window* window, int algorithm, Out /*workspace*/, size_t /*bytes*/,
                                   const float* beta, Shape* w_shape, Out dw) {
  return cudnn_call([&] {
    convolve(handle, {Array(x_shape, x), Array(w_shape, dw), Array(y_shape, dy)}, 1, *window, algorithm, *beta);
  });
}

int cudnnPoolingForward(Handle* handle, Window* described, In /*alpha*/, Shape* x_shape, In x, In /*beta*/,
                        Shape* y_shape, Out y) {
  return cudnn_call([&] {
    require_fit(*x_shape, *described, *y_shape);
    enqueue(handle, traffic_seconds(*x_shape, 1.25), is_too_large(x_shape->values()), {Array(y_shape, y)},
            [window = *described, input = Array(x_shape, x), output = Array(y_shape, y)] {
              const Values from = input.read();
              Values to(output.shape.values(), window.mode == kMaxPooling ? -HUGE_VAL : 0);
              slide(input.shape, window, output.shape, [&](size_t pixel, size_t /*tap*/, size_t pooled) {
                for (size_t c = 0; c < input.shape.c; ++c) {
                  double& kept = to[pooled * input.shape.c + c];
                  const double value = from[pixel * input.shape.c + c];
                  kept = window.mode == kMaxPooling ? std::max(kept, value)
                                                    : kept + value / static_cast<double>(window.size * window.size);
                }
              });
              output.write(to);
            });
  });
}

int cudnnPoolingBackward(Handle* handle, Window* described, In /*alpha*/, Shape* y_shape, In y, Shape* dy_shape, In dy,
                         Shape* x_shape, In x, In /*beta*/, Shape* dx_shape, Out dx) {
  return cudnn_call([&] {
    require_fit(*dx_shape, *described, *dy_shape);
    const std::array arrays{Array(x_shape, x), Array(y_shape, y), Array(dy_shape, dy), Array(dx_shape, dx)};
    enqueue(handle, traffic_seconds(*x_shape, 2.5), is_too_large(x_shape->values()), {arrays[3]},
            [window = *described, arrays] {
              const Values input = arrays[0].read();
              const Values output = arrays[1].read();
              Values left = arrays[2].read();
              Values result(input.size());
              const size_t channels = arrays[0].shape.c;
              slide(arrays[0].shape, window, arrays[1].shape, [&](size_t pixel, size_t /*tap*/, size_t pooled) {
                for (size_t from = pixel * channels, to = pooled * channels; to < (pooled + 1) * channels;
                     ++from, ++to) {
                  if (window.mode != kMaxPooling)
                    result[from] += left[to] / static_cast<double>(window.size * window.size);
                  if (window.mode == kMaxPooling && input[from] == output[to])
                    result[from] += std::exchange(left[to], 0);
                }
              });
              arrays[3].write(result);
            });
  });
}

int cudnnGetBatchNormalizationTrainingExReserveSpaceSize(Handle* /*handle*/, int /*mode*/, int /*operations*/,
                                                         In /*activation*/, Shape* /*maps*/, size_t* bytes) {
  return *bytes = 0, kSuccess;
}

int cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(Handle* /*handle*/, int /*mode*/, int /*operations*/,
                                                             Shape* x_shape, In /*z*/, In /*y*/, In /*vectors*/,
                                                             In /*activation*/, size_t* bytes) {
  return *bytes = norm_workspace(*x_shape), kSuccess;
}
int cudnnGetBatchNormalizationBackwardExWorkspaceSize(Handle* /*handle*/, int /*mode*/, int /*operations*/,
                                                      Shape* x_shape, In /*y*/, In /*dy*/, In /*dz*/, In /*dx*/,
                                                      In /*vectors*/, In /*activation*/, size_t* bytes) {
  return *bytes = norm_workspace(*x_shape), kSuccess;
}

int cudnnBatchNormalizationForwardTrainingEx(Handle* handle, int /*mode*/, int operations, In /*alpha*/, In /*beta*/,
                                             Shape* x_shape, In x, In /*z_shape*/, In /*z*/, Shape* y_shape, Out y,
                                             Shape* vectors, In scale, In bias, double /*momentum*/, Out running_mean,
                                             Out running_variance, double epsilon, Out mean, Out inverse,
                                             In /*activation*/, Out /*workspace*/, size_t bytes, Out /*reserve*/,
                                             size_t /*reserve_bytes*/) {
  return cudnn_call([&] {
    require(bytes >= norm_workspace(*x_shape) && operations == kBatchNormOnly && *x_shape == *y_shape &&
                vectors->c == x_shape->c && epsilon >= 1e-5,
            "batch normalisation is set up wrongly");
    const std::array arrays{
        Array(x_shape, x),    Array(vectors, scale),   Array(vectors, bias),         Array(y_shape, y),
        Array(vectors, mean), Array(vectors, inverse), Array(vectors, running_mean), Array(vectors, running_variance)};
    enqueue(handle, traffic_seconds(*x_shape, 3), is_too_large(x_shape->values()), {arrays[3]}, [arrays, epsilon] {
      const Shape& shape = arrays[0].shape;
      const double pixels = static_cast<double>(shape.values()) / static_cast<double>(shape.c);
      Values values = arrays[0].read();
      const Values means = sums_of(shape, [&](size_t i, size_t /*c*/) { return values[i] / pixels; });
      Values inverses = sums_of(shape, [&](size_t i, size_t c) { return std::pow(values[i] - means[c], 2) / pixels; });
      for (double& value : inverses) value = 1 / std::sqrt(value + epsilon);
      const Values scales = arrays[1].read();
      const Values biases = arrays[2].read();
      for (size_t i = 0, c = 0; i < values.size(); c = ++i % shape.c)
        values[i] = (values[i] - means[c]) * inverses[c] * scales[c] + biases[c];
      arrays[3].write(values);
      arrays[4].write(means);
      arrays[5].write(inverses);
    });
  });
}

int cudnnBatchNormalizationBackwardEx(Handle* handle, int /*mode*/, int operations, In /*alpha*/, In /*beta*/,
                                      In /*vector_alpha*/, In /*vector_beta*/, Shape* x_shape, In x, In /*y_shape*/,
                                      In /*y*/, Shape* dy_shape, In dy, In /*dz_shape*/, Out /*dz*/, Shape* dx_shape,
                                      Out dx, Shape* vectors, In scale, In /*bias*/, Out scale_gradient,
                                      Out bias_gradient, double /*epsilon*/, In mean, In inverse, In /*activation*/,
                                      Out /*workspace*/, size_t bytes, Out /*reserve*/, size_t /*reserve_bytes*/) {
  return cudnn_call([&] {
    require(bytes >= norm_workspace(*x_shape) && operations == kBatchNormOnly && *x_shape == *dy_shape &&
                *x_shape == *dx_shape && dx != dy && dx != x,
            "batch normalisation is set up wrongly");
    const std::array arrays{Array(x_shape, x), Array(dy_shape, dy), Array(vectors, scale), Array(vectors, mean),
                            Array(vectors, inverse)};
    const std::vector results{Array(dx_shape, dx), Array(vectors, scale_gradient), Array(vectors, bias_gradient)};
    enqueue(handle, traffic_seconds(*x_shape, 5), is_too_large(x_shape->values()), results, [arrays, results] {
      const Shape& shape = arrays[0].shape;
      const double pixels = static_cast<double>(shape.values()) / static_cast<double>(shape.c);
      const std::array vector{arrays[2].read(), arrays[3].read(), arrays[4].read()};
      Values normal = arrays[0].read();
      Values gradient = arrays[1].read();
      for (size_t i = 0, c = 0; i < normal.size(); c = ++i % shape.c)
        normal[i] = (normal[i] - vector[1][c]) * vector[2][c];
      const Values of_scale = sums_of(shape, [&](size_t i, size_t /*c*/) { return gradient[i] * normal[i]; });
      const Values of_bias = sums_of(shape, [&](size_t i, size_t /*c*/) { return gradient[i]; });
      for (size_t i = 0, c = 0; i < normal.size(); c = ++i % shape.c)
        gradient[i] = vector[0][c] * vector[2][c] * (gradient[i] - (of_bias[c] + normal[i] * of_scale[c]) / pixels);
      results[0].write(gradient);
      results[1].write(of_scale);
      results[2].write(of_bias);
    });
  });
}

}  // extern "C"
