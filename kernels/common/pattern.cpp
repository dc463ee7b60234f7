#include "kernels/common/pattern.h"

#include <cstring>

namespace kernels {
namespace {

constexpr size_t kWord = sizeof(uint64_t);

uint64_t load(const std::byte* from, size_t count = kWord) {
  uint64_t word = 0;
  std::memcpy(&word, from, count);
  return word;
}

}  // namespace

void write_pattern(std::span<std::byte> bytes, uint64_t seed, uint64_t offset) {
  for (size_t at = 0; at + kWord <= bytes.size(); at += kWord) {
    const uint64_t word = pattern_word((offset + at) / kWord, seed);
    std::memcpy(&bytes[at], &word, kWord);
  }
}

bool matches_pattern(std::span<const std::byte> bytes, uint64_t seed, uint64_t offset, size_t stride) {
  uint64_t differences = 0;
  for (size_t at = 0; at + kWord <= bytes.size(); at += stride) {
    differences |= load(&bytes[at]) ^ pattern_word((offset + at) / kWord, seed);
  }
  return differences == 0;
}

uint64_t checksum(std::span<const std::byte> bytes, uint64_t offset) {
  // The weight is odd, so a change to a single word always changes the sum.
  const auto weight = [offset](size_t at) { return pattern_word((offset + at) / kWord, 0) | 1U; };
  uint64_t sum = 0;
  size_t at = 0;
  for (; at + kWord <= bytes.size(); at += kWord) sum += load(&bytes[at]) * weight(at);
  if (at < bytes.size()) sum += load(&bytes[at], bytes.size() - at) * weight(at);
  return sum;
}

}  // namespace kernels
