#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// Test data that depends on its position, so that a block in the wrong place is as wrong as a flipped bit,
// and that no drive or file system can compress.
namespace kernels {

/// The word at `index` of the pattern `seed`.
inline uint64_t pattern_word(uint64_t index, uint64_t seed) {
  const uint64_t mixed = (index + 1 + (seed << 44U)) * 0x9E3779B97F4A7C15U;
  return (mixed ^ mixed >> 32U) * 0xD6E8FEB86659FD93U;
}

/// Writes the part of the pattern that starts at byte `offset`, which is a multiple of 8.
void write_pattern(std::span<std::byte> bytes, uint64_t seed, uint64_t offset = 0);

/// Checks one word in every `stride` bytes.
bool matches_pattern(std::span<const std::byte> bytes, uint64_t seed, uint64_t offset = 0, size_t stride = 8);

/// Checksums of consecutive pieces add up to that of the whole. `offset` is a multiple of 8.
uint64_t checksum(std::span<const std::byte> bytes, uint64_t offset);

}  // namespace kernels
