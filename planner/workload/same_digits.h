#pragma once

#include <cmath>

// The last digit of std::hypot and std::pow differs between C libraries and CPUs. With these in their place, the web
// page and every build print the same numbers.
namespace planner {

/// The time of work that two things limit at once.
inline double smooth_max(double first, double second) { return std::sqrt(first * first + second * second); }

/// To about 12 digits.
inline double rounded_pow(double base, double exponent) {
  constexpr int kBits = 40;
  int scale = 0;
  const double fraction = std::frexp(std::pow(base, exponent), &scale);
  return std::ldexp(std::round(std::ldexp(fraction, kBits)), scale - kBits);
}

}  // namespace planner
