#include "kernels/cpu/layers.h"

#include <algorithm>
#include <cmath>
#include <vector>

#ifdef __x86_64__
#define FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

namespace kernels::cpu {
namespace {

// Sums stay in fp32 for this many pixels, and are then added in fp64.
constexpr size_t kBlockPixels = 64;

/// Calls `visit(pixel, tap)` for each input pixel under the window of an output pixel.
template <class Visit>
void for_each_in_window(const Convolution& shape, size_t output_pixel, Visit visit) {
  const int side = shape.input.side;
  const auto out = static_cast<size_t>(shape.output().side);
  const size_t image = output_pixel / out / out;
  const int top = static_cast<int>(output_pixel / out % out) * shape.stride - shape.padding();
  const int left = static_cast<int>(output_pixel % out) * shape.stride - shape.padding();
  for (int row = std::max(top, 0); row < std::min(top + shape.window, side); ++row) {
    for (int column = std::max(left, 0); column < std::min(left + shape.window, side); ++column)
      visit((image * side + row) * side + column, (row - top) * shape.window + column - left);
  }
}

/// Calls `visit(input, weight, output)` with the indices of every multiply-add in the convolution.
template <class Visit>
void for_each_multiply(const Convolution& shape, Visit visit) {
  const auto channels = static_cast<size_t>(shape.input.channels);
  const auto filters = static_cast<size_t>(shape.filters);
  for (size_t to = 0; to < shape.output().pixels(); ++to) {
    for_each_in_window(shape, to, [&](size_t from, int tap) {
      for (size_t filter = 0; filter < filters; ++filter) {
        const size_t first_weight = (filter * shape.window * shape.window + tap) * channels;
        for (size_t channel = 0; channel < channels; ++channel)
          visit(from * channels + channel, first_weight + channel, to * filters + filter);
      }
    });
  }
}

/// Two sums for each channel. `add_pixels(first, end, sums)` adds one block of pixels to `sums`, which starts at zero.
template <class Add>
std::vector<double> sums_by_channel(const FeatureMaps& maps, Add add_pixels) {
  std::vector<double> total(2 * static_cast<size_t>(maps.channels));
#pragma omp parallel
  {
    std::vector<double> local(total.size());
    std::vector<float> block(total.size());
#pragma omp for schedule(static) nowait
    for (size_t first = 0; first < maps.pixels(); first += kBlockPixels) {
      std::ranges::fill(block, 0);
      add_pixels(first, std::min(first + kBlockPixels, maps.pixels()), block.data());
      for (size_t i = 0; i < local.size(); ++i) local[i] += block[i];
    }
#pragma omp critical
    for (size_t i = 0; i < local.size(); ++i) total[i] += local[i];
  }
  return total;
}

/// Sums the distances from `origin` and their squares. The shift avoids cancellation in the variance.
FOR_EACH_VECTOR_WIDTH void add_moments(size_t pixels, size_t channels, const float* input, const float* origin,
                                       float* __restrict sums) {
  for (; pixels > 0; --pixels, input += channels) {
    for (size_t c = 0; c < channels; ++c) {
      sums[c] += input[c] - origin[c];
      sums[channels + c] += (input[c] - origin[c]) * (input[c] - origin[c]);
    }
  }
}

FOR_EACH_VECTOR_WIDTH void scale_pixel(size_t channels, const float* input, const float* line, const float* shortcut,
                                       float floor, float* __restrict output) {
  for (size_t c = 0; c < channels; ++c) {
    const float value = input[c] * line[c] + line[channels + c] + shortcut[c];
    // In this order, NaN is passed on.
    output[c] = value < floor ? floor : value;
  }
}

FOR_EACH_VECTOR_WIDTH void mask_and_add(size_t pixels, size_t channels, const float* input, const float* output,
                                        const float* mean, float floor, float* __restrict gradient,
                                        float* __restrict sums) {
  for (; pixels > 0; --pixels, input += channels, output += channels, gradient += channels) {
    for (size_t c = 0; c < channels; ++c) {
      const float arrived = gradient[c];
      const float passed = output[c] > floor ? arrived : 0;
      gradient[c] = passed;
      sums[c] += passed * (input[c] - mean[c]);
      sums[channels + c] += passed;
    }
  }
}

FOR_EACH_VECTOR_WIDTH void combine_pixel(size_t channels, const float* gradient, const float* input,
                                         const float* factors, float* __restrict output) {
  for (size_t c = 0; c < channels; ++c)
    output[c] = gradient[c] * factors[c] + input[c] * factors[channels + c] + factors[2 * channels + c];
}

float floor_of(const BatchNorm& norm) { return norm.relu ? 0 : -INFINITY; }

Convolution window_of(const FeatureMaps& maps) { return {maps, maps.channels, 3, 2}; }

}  // namespace

void convolve(const Convolution& shape, const float* input, const float* weights, float* output) {
  std::fill_n(output, shape.output().values(), 0);
  for_each_multiply(shape, [&](size_t from, size_t weight, size_t to) { output[to] += input[from] * weights[weight]; });
}

void convolve_backward_data(const Convolution& shape, const float* output_gradient, const float* weights,
                            float* input_gradient) {
  for_each_multiply(shape, [&](size_t from, size_t weight, size_t to) {
    input_gradient[from] += output_gradient[to] * weights[weight];
  });
}

void convolve_backward_weights(const Convolution& shape, const float* input, const float* output_gradient,
                               float* weight_gradient) {
  std::fill_n(weight_gradient, shape.weights(), 0);
  for_each_multiply(shape, [&](size_t from, size_t weight, size_t to) {
    weight_gradient[weight] += output_gradient[to] * input[from];
  });
}

void batch_norm(const BatchNorm& norm, const float* input, const float* shortcut, float* output) {
  const auto channels = static_cast<size_t>(norm.maps.channels);
  const auto pixels = static_cast<double>(norm.maps.pixels());
  const std::vector<double> sums = sums_by_channel(norm.maps, [&](size_t first, size_t end, float* block) {
    add_moments(end - first, channels, input + first * channels, input, block);
  });
  std::vector<float> line(2 * channels);
  for (size_t c = 0; c < channels; ++c) {
    const double offset = sums[c] / pixels;
    const auto mean = static_cast<float>(input[c] + offset);
    const auto variance = static_cast<float>(std::max(sums[channels + c] / pixels - offset * offset, 0.0));
    float* kept = norm.statistics + c;
    kept[0] = mean;
    kept[channels] = 1 / std::sqrt(variance + kNormEpsilon);
    kept[2 * channels] = std::lerp(kept[2 * channels], mean, kNormMomentum);
    kept[3 * channels] = std::lerp(kept[3 * channels], variance, kNormMomentum);
    line[c] = norm.parameters[c] * kept[channels];
    line[channels + c] = norm.parameters[channels + c] - mean * line[c];
  }
  const std::vector<float> zeros(channels);
#pragma omp parallel for schedule(static)
  for (size_t at = 0; at < norm.maps.values(); at += channels)
    scale_pixel(channels, input + at, line.data(), shortcut != nullptr ? shortcut + at : zeros.data(), floor_of(norm),
                output + at);
}

void batch_norm_backward(const BatchNorm& norm, const float* input, float* output, float* gradient) {
  const auto channels = static_cast<size_t>(norm.maps.channels);
  const auto pixels = static_cast<double>(norm.maps.pixels());
  const float* mean = norm.statistics;
  const std::vector<double> sums = sums_by_channel(norm.maps, [&](size_t first, size_t end, float* block) {
    const size_t at = first * channels;
    mask_and_add(end - first, channels, input + at, output + at, mean, floor_of(norm), gradient + at, block);
  });
  std::vector<float> factors(3 * channels);
  for (size_t c = 0; c < channels; ++c) {
    const double inverse = norm.statistics[channels + c];
    const double scale = norm.parameters[c] * inverse;
    const double slope = -scale * inverse * inverse * sums[c] / pixels;
    norm.gradients[c] = static_cast<float>(sums[c] * inverse);
    norm.gradients[channels + c] = static_cast<float>(sums[channels + c]);
    factors[c] = static_cast<float>(scale);
    factors[channels + c] = static_cast<float>(slope);
    factors[2 * channels + c] = static_cast<float>(-scale * sums[channels + c] / pixels - slope * mean[c]);
  }
#pragma omp parallel for schedule(static)
  for (size_t at = 0; at < norm.maps.values(); at += channels)
    combine_pixel(channels, gradient + at, input + at, factors.data(), output + at);
}

void pool(Pooling kind, const FeatureMaps& maps, const float* input, float* output) {
  const auto channels = static_cast<size_t>(maps.channels);
  const size_t area = maps.pixels() / maps.batch;
#pragma omp parallel for schedule(static)
  for (size_t pixel = 0; pixel < pooled(maps, kind).pixels(); ++pixel) {
    float* __restrict to = output + pixel * channels;
    std::fill_n(to, channels, kind == Pooling::max ? -INFINITY : 0);
    if (kind == Pooling::max) {
      for_each_in_window(window_of(maps), pixel, [&](size_t from, int /*tap*/) {
        for (size_t c = 0; c < channels; ++c) to[c] = std::max(input[from * channels + c], to[c]);
      });
      continue;
    }
    for (size_t from = pixel * area; from < (pixel + 1) * area; ++from) {
      for (size_t c = 0; c < channels; ++c) to[c] += input[from * channels + c] / static_cast<float>(area);
    }
  }
}

void pool_backward(Pooling kind, const FeatureMaps& maps, const float* input, const float* output,
                   const float* output_gradient, float* input_gradient) {
  const auto channels = static_cast<size_t>(maps.channels);
  const size_t area = maps.pixels() / maps.batch;
  const size_t pooled_area = pooled(maps, kind).pixels() / maps.batch;
  // Windows overlap, so a thread takes whole images.
#pragma omp parallel for schedule(static)
  for (size_t image = 0; image < static_cast<size_t>(maps.batch); ++image) {
    for (size_t at = 0; at < area * channels; ++at)
      input_gradient[image * area * channels + at] =
          kind == Pooling::max ? 0 : output_gradient[image * channels + at % channels] / static_cast<float>(area);
    std::vector<float> left(channels);
    for (size_t pixel = image * pooled_area; kind == Pooling::max && pixel < (image + 1) * pooled_area; ++pixel) {
      std::copy_n(output_gradient + pixel * channels, channels, left.begin());
      // If several inputs tie for the maximum, the first gets the gradient.
      for_each_in_window(window_of(maps), pixel, [&](size_t from, int /*tap*/) {
        for (size_t c = 0; c < channels; ++c) {
          const float taken = left[c] * static_cast<float>(input[from * channels + c] == output[pixel * channels + c]);
          input_gradient[from * channels + c] += taken;
          left[c] -= taken;
        }
      });
    }
  }
}

void cross_entropy(const FeatureMaps& maps, const float* logits, const float* bias, const int* labels, float* losses,
                   float* gradient, float* bias_gradient) {
  const int classes = maps.channels;
  std::fill_n(bias_gradient, classes, 0);
  std::vector<double> scores(static_cast<size_t>(classes));
  for (int item = 0; item < maps.batch; ++item, logits += classes, gradient += classes) {
    std::transform(logits, logits + classes, bias, scores.begin(), std::plus());
    const double top = std::ranges::max(scores);
    double sum = 0;
    for (const double score : scores) sum += std::exp(score - top);
    losses[item] = static_cast<float>(std::log(sum) + top - scores[labels[item]]);
    for (int c = 0; c < classes; ++c) {
      gradient[c] = static_cast<float>((std::exp(scores[c] - top) / sum - (c == labels[item] ? 1 : 0)) / maps.batch);
      bias_gradient[c] += gradient[c];
    }
  }
}

void update(const SgdOptions& options, size_t count, float* parameters, float* velocity, const float* gradient) {
  const SgdOptions local = options;
#pragma omp parallel for simd schedule(static) firstprivate(local)
  for (size_t i = 0; i < count; ++i) {
    velocity[i] =
        local.momentum * velocity[i] + local.gradient_factor * gradient[i] + local.weight_decay * parameters[i];
    parameters[i] -= local.learning_rate * velocity[i];
  }
}

void add(size_t count, const float* from, float* to) {
#pragma omp parallel for simd schedule(static)
  for (size_t i = 0; i < count; ++i) to[i] += from[i];
}

}  // namespace kernels::cpu
