#include "bench/benchmarks/pipeline/jpeg.h"

// jpeglib.h needs FILE.
#include <cstdio>
// clang-format off
#include <jpeglib.h>
// clang-format on

#include <algorithm>
#include <array>
#include <cmath>
#include <csetjmp>
#include <cstdlib>
#include <random>

#include "kernels/common/pattern.h"

namespace bench::pipeline {
namespace {

constexpr int kSide = train::kImageSide;
constexpr double kMaxPixels = 1e8;

struct Box {
  int left = 0, top = 0, width = 1, height = 1;
};

/// libjpeg reports an error through longjmp, so `decode` may hold nothing that needs a destructor.
template <class Decode>
bool with_decoder(std::span<const std::byte> jpeg, Decode decode) {
  jpeg_decompress_struct decoder{};
  jpeg_error_mgr errors{};
  std::jmp_buf failure;
  decoder.err = jpeg_std_error(&errors);
  decoder.client_data = &failure;
  errors.error_exit = [](j_common_ptr common) { std::longjmp(*static_cast<std::jmp_buf*>(common->client_data), 1); };
  errors.output_message = [](j_common_ptr /*common*/) {};
  volatile bool decoded = false;
  if (setjmp(failure) == 0) {
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(jpeg.data()), jpeg.size());
    jpeg_read_header(&decoder, TRUE);
    decoder.out_color_space = JCS_RGB;
    decoded = static_cast<double>(decoder.image_width) * decoder.image_height <= kMaxPixels && decode(decoder);
  }
  jpeg_destroy_decompress(&decoder);
  return decoded;
}

/// From 8% to all of the area, between 3:4 and 4:3.
Box random_box(int width, int height, std::minstd_rand& random) {
  std::uniform_real_distribution<double> share(0, 1);
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area = std::lerp(0.08, 1, share(random)) * width * height;
    const double ratio = std::pow(4.0 / 3, 2 * share(random) - 1);
    const auto across = static_cast<int>(std::lround(std::sqrt(area * ratio)));
    const auto down = static_cast<int>(std::lround(std::sqrt(area / ratio)));
    if (across < 1 || down < 1 || across > width || down > height) continue;
    return {static_cast<int>(share(random) * (width - across)), static_cast<int>(share(random) * (height - down)),
            across, down};
  }
  const int side = std::min(width, height);
  return {(width - side) / 2, (height - side) / 2, side, side};
}

/// The two source pixels around an output pixel, and the second's weight out of 256.
struct Tap {
  size_t first, second;
  uint32_t weight;
};

Tap tap_of(int position, int length) {
  const double at = std::clamp((position + 0.5) * length / kSide - 0.5, 0.0, length - 1.0);
  const auto first = static_cast<size_t>(at);
  return {first, std::min(first + 1, static_cast<size_t>(length) - 1),
          static_cast<uint32_t>((at - static_cast<double>(first)) * 256)};
}

/// Bilinear. The decoder has already shrunk by whole powers of two, so less than two is left.
void resize(const uint8_t* source, size_t stride, const Box& box, bool mirror, uint8_t* pixels) {
  std::array<Tap, kSide> columns{};
  for (int x = 0; x < kSide; ++x) columns.at(static_cast<size_t>(mirror ? kSide - 1 - x : x)) = tap_of(x, box.width);
  std::vector<uint16_t> blended(3 * static_cast<size_t>(box.width));
  for (int y = 0; y < kSide; ++y) {
    const Tap rows = tap_of(y, box.height);
    const uint8_t* upper = source + rows.first * stride;
    const uint8_t* lower = source + rows.second * stride;
    for (size_t i = 0; i < blended.size(); ++i)
      blended[i] = static_cast<uint16_t>(upper[i] * (256 - rows.weight) + lower[i] * rows.weight);
    const uint16_t* row = blended.data();
    for (const Tap tap : columns) {
      for (size_t c = 0; c < 3; ++c)
        *pixels++ = static_cast<uint8_t>(
            (row[3 * tap.first + c] * (256 - tap.weight) + row[3 * tap.second + c] * tap.weight + 32768) >> 16U);
    }
  }
}

}  // namespace

bool decode_crop(std::span<const std::byte> jpeg, uint64_t seed, std::span<uint8_t> pixels) {
  thread_local std::vector<uint8_t> rows;
  std::minstd_rand random(static_cast<unsigned>(kernels::pattern_word(seed, 0) >> 34U));
  return with_decoder(jpeg, [&](jpeg_decompress_struct& decoder) {
    Box box = random_box(static_cast<int>(decoder.image_width), static_cast<int>(decoder.image_height), random);
    for (decoder.scale_denom = 1; decoder.scale_denom < 8 && std::min(box.width, box.height) >= 2 * kSide;
         decoder.scale_denom *= 2)
      box = {box.left / 2, box.top / 2, box.width / 2, box.height / 2};
    decoder.scale_num = 1;
    jpeg_start_decompress(&decoder);
    // Only the blocks under the box are transformed, and the rows below it are not read at all.
    auto left = static_cast<JDIMENSION>(box.left);
    auto width = static_cast<JDIMENSION>(box.width);
    jpeg_crop_scanline(&decoder, &left, &width);
    jpeg_skip_scanlines(&decoder, static_cast<JDIMENSION>(box.top));
    const size_t stride = 3 * size_t{decoder.output_width};
    rows.resize(std::max(rows.size(), stride * box.height));
    for (int y = 0; y < box.height; ++y) {
      JSAMPROW row = &rows[y * stride];
      if (jpeg_read_scanlines(&decoder, &row, 1) != 1) return false;
    }
    resize(&rows[3 * static_cast<size_t>(box.left - static_cast<int>(left))], stride, box, random() % 2 == 0,
           pixels.data());
    return true;
  });
}

bool is_whole_jpeg(std::span<const std::byte> jpeg) {
  std::vector<uint8_t> line;
  return with_decoder(jpeg, [&](jpeg_decompress_struct& decoder) {
    decoder.scale_num = 1;
    decoder.scale_denom = 8;
    jpeg_start_decompress(&decoder);
    line.resize(3 * size_t{decoder.output_width});
    for (JSAMPROW row = line.data(); decoder.output_scanline < decoder.output_height;)
      jpeg_read_scanlines(&decoder, &row, 1);
    // Data that ends early or is garbled is only a warning to libjpeg.
    return decoder.err->num_warnings == 0;
  });
}

void normalize(std::span<const uint8_t> pixels, float* values) {
  constexpr std::array kMeans{0.485F, 0.456F, 0.406F};
  constexpr std::array kDeviations{0.229F, 0.224F, 0.225F};
  // A whole number of pixels and of vectors.
  constexpr size_t kRun = 48;
  std::array<float, kRun> scales{};
  std::array<float, kRun> offsets{};
  for (size_t i = 0; i < kRun; ++i) {
    scales[i] = 1 / (255 * kDeviations[i % 3]);
    offsets[i] = -kMeans[i % 3] / kDeviations[i % 3];
  }
  for (size_t first = 0; first < kImageValues; first += kRun) {
    const uint8_t* __restrict from = &pixels[first];
    float* __restrict to = values + first;
    for (size_t i = 0; i < kRun; ++i) to[i] = static_cast<float>(from[i]) * scales[i] + offsets[i];
  }
}

std::vector<std::byte> encode_jpeg(std::span<const uint8_t> rgb, int width, int height) {
  jpeg_compress_struct encoder{};
  jpeg_error_mgr errors{};
  encoder.err = jpeg_std_error(&errors);
  jpeg_create_compress(&encoder);
  unsigned char* file = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&encoder, &file, &size);
  encoder.image_width = static_cast<JDIMENSION>(width);
  encoder.image_height = static_cast<JDIMENSION>(height);
  encoder.input_components = 3;
  encoder.in_color_space = JCS_RGB;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, 95, TRUE);
  jpeg_start_compress(&encoder, TRUE);
  while (encoder.next_scanline < encoder.image_height) {
    auto* row = const_cast<JSAMPROW>(&rgb[size_t{3} * encoder.next_scanline * encoder.image_width]);
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
  jpeg_destroy_compress(&encoder);
  const auto bytes = std::as_bytes(std::span(file, size));
  std::vector<std::byte> copy(bytes.begin(), bytes.end());
  std::free(file);
  return copy;
}

std::vector<std::byte> generate_jpeg(uint64_t seed) {
  constexpr int kWidth = 500;
  constexpr int kHeight = 375;
  // Waves stand in for shapes, and noise for the detail that fills a photograph's file.
  std::vector<uint8_t> rgb(size_t{3} * kWidth * kHeight);
  for (size_t i = 0; i < rgb.size(); ++i) {
    const size_t phase = (i / 3 % kWidth * (1 + i % 3) + i / 3 / kWidth * (1 + seed % 3) + 37 * seed) % 320;
    const size_t wave = std::min(phase, 320 - phase);
    const uint64_t noise = (kernels::pattern_word(i / 3, seed) >> 40U) % 36;
    rgb[i] = static_cast<uint8_t>(20 + wave + noise);
  }
  return encode_jpeg(rgb, kWidth, kHeight);
}

}  // namespace bench::pipeline
