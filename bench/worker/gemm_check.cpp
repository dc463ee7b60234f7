#include "bench/worker/gemm_check.h"

#include <fmt/core.h>

#include <cmath>

#include "kernels/common/pattern.h"

namespace bench {

std::vector<Position> sample_positions(const Shape& shape) {
  constexpr size_t kSamples = 128;
  std::vector<Position> positions{{0, 0}, {shape.m - 1, 0}, {0, shape.n - 1}, {shape.m - 1, shape.n - 1}};
  while (positions.size() < kSamples) {
    const auto random = [&](uint64_t seed) {
      return static_cast<int64_t>(kernels::pattern_word(positions.size(), seed) >> 32U);
    };
    positions.push_back({random(1) % shape.m, random(2) % shape.n});
  }
  return positions;
}

std::string check_element(const Position& position, double found, int64_t k,
                          const std::function<long double(int64_t)>& term, const Tolerance& tolerance) {
  long double sum = 0;
  long double squares = 0;
  for (int64_t i = 0; i < k; ++i) {
    const long double value = term(i);
    sum += value;
    squares += value * value;
  }
  // Written so that NaN fails.
  if (std::abs(found - sum) <= tolerance.output * std::abs(sum) + tolerance.accumulation * std::sqrt(squares))
    return "";
  return fmt::format("element ({}, {}) is {:.8g} and should be {:.8g}", position.row, position.column, found,
                     static_cast<double>(sum));
}

double summation_tolerance(double epsilon, int64_t k) { return 16 * epsilon * std::sqrt(static_cast<double>(k)); }

reports::Params gemm_params(const std::string& dtype, const Shape& shape) {
  return {{"dtype", dtype}, {"m", shape.m}, {"n", shape.n}, {"k", shape.k}};
}

double gemm_flop(const Shape& shape) {
  return 2 * static_cast<double>(shape.m) * static_cast<double>(shape.n) * static_cast<double>(shape.k);
}

}  // namespace bench
