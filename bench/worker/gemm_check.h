#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "bench/worker/job.h"

// What the CPU's and the GPU's GEMM benchmarks share.
namespace bench {

struct Shape {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
};

struct Position {
  int64_t row = 0;
  int64_t column = 0;
};

/// The four corners, where indexing errors show, and then seeded random positions.
std::vector<Position> sample_positions(const Shape& shape);

/// How large an error rounding alone can explain.
struct Tolerance {
  /// Relative to the result. It covers rounding to the output type.
  double output = 0;
  /// Relative to the root of the sum of the squared terms, which is how the errors of random terms add up.
  double accumulation = 0;
};

/// Compares `found` with the sum of `term(0)` to `term(k - 1)` in extended precision. Returns the problem, or "".
std::string check_element(const Position& position, double found, int64_t k,
                          const std::function<long double(int64_t)>& term, const Tolerance& tolerance);

/// The tolerance for sums of k terms that are each rounded to `epsilon`.
double summation_tolerance(double epsilon, int64_t k);

/// Compares sampled elements of the row-major C with A B. Returns the problem, or "".
template <class T>
std::string check_host_gemm(const Shape& shape, const T* a, const T* b, const T* c) {
  const Tolerance tolerance{std::numeric_limits<T>::epsilon(),
                            summation_tolerance(std::numeric_limits<T>::epsilon(), shape.k)};
  for (const Position& at : sample_positions(shape)) {
    const auto term = [&](int64_t i) {
      return static_cast<long double>(a[at.row * shape.k + i]) * b[i * shape.n + at.column];
    };
    std::string problem = check_element(at, c[at.row * shape.n + at.column], shape.k, term, tolerance);
    if (!problem.empty()) return problem;
  }
  return "";
}

reports::Params gemm_params(const std::string& dtype, const Shape& shape);
double gemm_flop(const Shape& shape);

}  // namespace bench
