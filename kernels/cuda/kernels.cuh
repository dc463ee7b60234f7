#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/test_pattern.h"

// The simulated GPU compiles this header with the host compiler, so it holds no launch, barrier or shuffle.
namespace kernels::cuda::device {

constexpr unsigned kThreadsPerBlock = 256;
constexpr unsigned kVectorsPerThread = 4;
constexpr float kTriadScale = 2;

/// Neighbouring threads take neighbouring 16-byte vectors, and a block covers one contiguous piece.
__device__ inline size_t vector_index(unsigned turn) {
  return (static_cast<size_t>(blockIdx.x) * kVectorsPerThread + turn) * kThreadsPerBlock + threadIdx.x;
}

/// A number in [1, 2) with 20 random bits, which keeps b + 2c exact.
__device__ inline float to_number(uint32_t bits) { return __uint_as_float(0x3F800000U | (bits >> 9U & 0x7FFFF8U)); }

__device__ inline float4 pattern(size_t index, uint32_t seed) {
  uint32_t bits = (static_cast<uint32_t>(index) + seed * 0x632BE5ABU) * 0x9E3779B1U;
  bits ^= bits >> 15U;
  return {to_number(bits * 0x85EBCA6BU), to_number(bits * 0xC2B2AE35U), to_number(bits * 0x27D4EB2FU),
          to_number(bits * 0x165667B1U)};
}

__device__ inline float4 triad_of(const float4& b, const float4& c) {
  return {b.x + kTriadScale * c.x, b.y + kTriadScale * c.y, b.z + kTriadScale * c.z, b.w + kTriadScale * c.w};
}

/// Without a branch, so that a thread's loads are all in flight together.
__device__ inline unsigned differs(const float4& a, const float4& b) {
  const unsigned bits = (__float_as_uint(a.x) ^ __float_as_uint(b.x)) | (__float_as_uint(a.y) ^ __float_as_uint(b.y)) |
                        (__float_as_uint(a.z) ^ __float_as_uint(b.z)) | (__float_as_uint(a.w) ^ __float_as_uint(b.w));
  return bits != 0 ? 1 : 0;
}

__device__ inline unsigned differs(const uint4& a, const uint4& b) {
  return ((a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z) | (a.w ^ b.w)) != 0 ? 1 : 0;
}

__device__ inline uint32_t test_word(uint64_t index, TestPattern kind, uint32_t seed) {
  if (kind == TestPattern::solid) return seed;
  if (kind == TestPattern::walking_bit) return 1U << ((index + seed) % 32);
  // Words that lie 16 GiB apart still differ.
  const uint32_t address = static_cast<uint32_t>(index) + static_cast<uint32_t>(index >> 32U) * 0x9E3779B1U + seed;
  if (kind == TestPattern::address) return address;
  const uint32_t bits = (address ^ address >> 16U) * 0x85EBCA6BU;
  return (bits ^ bits >> 13U) * 0xC2B2AE35U;
}

/// `flip` inverts the bits that it has set.
__device__ inline uint4 test_vector(uint64_t index, TestPattern kind, uint32_t seed, uint32_t flip) {
  return {test_word(4 * index, kind, seed) ^ flip, test_word(4 * index + 1, kind, seed) ^ flip,
          test_word(4 * index + 2, kind, seed) ^ flip, test_word(4 * index + 3, kind, seed) ^ flip};
}

// Arrays hold a whole number of blocks, so no kernel needs a bounds test.
// NOLINTBEGIN(misc-definitions-in-headers): one source file of each program includes this header

__global__ void write(float4* __restrict__ to, uint32_t seed) {
  for (unsigned turn = 0; turn < kVectorsPerThread; ++turn) to[vector_index(turn)] = pattern(vector_index(turn), seed);
}

__global__ void copy(float4* __restrict__ to, const float4* __restrict__ from) {
  for (unsigned turn = 0; turn < kVectorsPerThread; ++turn) to[vector_index(turn)] = from[vector_index(turn)];
}

__global__ void triad(float4* __restrict__ to, const float4* __restrict__ b, const float4* __restrict__ c) {
  for (unsigned turn = 0; turn < kVectorsPerThread; ++turn) {
    const float4 from_b = b[vector_index(turn)];
    const float4 from_c = c[vector_index(turn)];
    to[vector_index(turn)] = triad_of(from_b, from_c);
  }
}

/// Comparing what it reads keeps the compiler from dropping the loads, and makes it the check of `write` and `copy`.
__global__ void read(const float4* __restrict__ from, uint32_t seed, unsigned* mismatches) {
  unsigned wrong = 0;
  for (unsigned turn = 0; turn < kVectorsPerThread; ++turn) {
    const float4 found = from[vector_index(turn)];
    wrong += differs(found, pattern(vector_index(turn), seed));
  }
  if (wrong != 0) atomicAdd(mismatches, wrong);
}

__global__ void check_triad(const float4* __restrict__ from, uint32_t seed_b, uint32_t seed_c, unsigned* mismatches) {
  unsigned wrong = 0;
  for (unsigned turn = 0; turn < kVectorsPerThread; ++turn) {
    const float4 found = from[vector_index(turn)];
    wrong += differs(found, triad_of(pattern(vector_index(turn), seed_b), pattern(vector_index(turn), seed_c)));
  }
  if (wrong != 0) atomicAdd(mismatches, wrong);
}

__global__ void compare(const uint4* __restrict__ a, const uint4* __restrict__ b, unsigned* mismatches) {
  unsigned wrong = 0;
  for (unsigned turn = 0; turn < kVectorsPerThread; ++turn) {
    const uint4 from_a = a[vector_index(turn)];
    const uint4 from_b = b[vector_index(turn)];
    wrong += differs(from_a, from_b);
  }
  if (wrong != 0) atomicAdd(mismatches, wrong);
}

/// `first` is the index of the array's first vector in all the memory under test.
__global__ void write_test(uint4* __restrict__ to, uint64_t first, TestPattern kind, uint32_t seed, uint32_t flip) {
  for (unsigned turn = 0; turn < kVectorsPerThread; ++turn)
    to[vector_index(turn)] = test_vector(first + vector_index(turn), kind, seed, flip);
}

__global__ void read_test(const uint4* __restrict__ from, uint64_t first, TestPattern kind, uint32_t seed,
                          uint32_t flip, unsigned* mismatches) {
  unsigned wrong = 0;
  for (unsigned turn = 0; turn < kVectorsPerThread; ++turn) {
    const uint4 found = from[vector_index(turn)];
    wrong += differs(found, test_vector(first + vector_index(turn), kind, seed, flip));
  }
  if (wrong != 0) atomicAdd(mismatches, wrong);
}

/// The least work that still shows that a launch ran.
__global__ void count(unsigned* launches) { atomicAdd(launches, 1U); }

// NOLINTEND(misc-definitions-in-headers)

}  // namespace kernels::cuda::device
