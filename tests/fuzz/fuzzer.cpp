// libFuzzer's entry. $GPUBENCH_FUZZ_TARGET names the parser.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>

#include "tests/fuzz/targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const target = std::getenv("GPUBENCH_FUZZ_TARGET");
  try_input(target != nullptr ? target : "report", {reinterpret_cast<const char*>(data), size});
  return 0;
}

/// Changed bytes mostly break the syntax, so half the time a number is swapped for an extreme one, which gets further.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  constexpr std::array kExtremes{"0",    "-1",    "1",      "0.5",     "1e-300",     "1e-29",
                                 "1e29", "1e308", "-1e308", "9999999", "2147483648", "9000000000000000",
                                 "null", "64",    "65536"};
  std::minstd_rand random(seed);
  std::string text(reinterpret_cast<const char*>(data), size);
  const size_t digit = text.find_first_of("0123456789", random() % (size + 1));
  if (random() % 2 == 0 || digit == std::string::npos) return LLVMFuzzerMutate(data, size, most);
  constexpr const char* kOfNumbers = "0123456789.e+-";
  const size_t start = text.find_last_not_of(kOfNumbers, digit) + 1;
  text.replace(start, text.find_first_not_of(kOfNumbers, digit) - start, kExtremes.at(random() % kExtremes.size()));
  text.resize(std::min(text.size(), most));
  std::ranges::copy(text, data);
  return text.size();
}
