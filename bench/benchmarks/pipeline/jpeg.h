#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bench/benchmarks/train/resnet.h"

namespace bench::pipeline {

inline constexpr size_t kImageValues = size_t{3} * train::kImageSide * train::kImageSide;

/// Decodes a random part of the image, resizes it to 224 x 224 RGB, and mirrors it half of the time, as standard
/// ImageNet augmentation does. The seed decides all of it. False if the bytes cannot be decoded to RGB.
bool decode_crop(std::span<const std::byte> jpeg, uint64_t seed, std::span<uint8_t> pixels);

/// Whether it decodes to its end, which a crop may not reach.
bool is_whole_jpeg(std::span<const std::byte> jpeg);

/// To fp32 with ImageNet's mean and deviation, channels last.
void normalize(std::span<const uint8_t> pixels, float* values);

std::vector<std::byte> encode_jpeg(std::span<const uint8_t> rgb, int width, int height);

/// 500 x 375 pixels in about 110 kB, as an average file of ImageNet has.
std::vector<std::byte> generate_jpeg(uint64_t seed);

}  // namespace bench::pipeline
