#include "kernels/cuda/elements.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <type_traits>

namespace kernels::cuda {
namespace {

/// Calls `use` with a value of the C++ type that stands for `type`.
template <class Use>
auto with_type(cudaDataType type, Use use) {
  switch (type) {
    case CUDA_R_64F:
      return use(double{});
    case CUDA_R_32F:
      return use(float{});
    case CUDA_R_16F:
      return use(__half{});
    case CUDA_R_16BF:
      return use(__nv_bfloat16{});
    case CUDA_R_8F_E4M3:
      return use(__nv_fp8_e4m3{});
    case CUDA_R_8I:
      return use(int8_t{});
    case CUDA_R_32I:
      return use(int32_t{});
    default:
      throw std::invalid_argument("unknown element type");
  }
}

/// Rounds `value` to E2M1 and returns its four bits: the sign, and then the index of the magnitude.
unsigned round_to_fp4(double& value) {
  constexpr std::array kMagnitudes{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
  const auto* nearest = std::ranges::min_element(
      kMagnitudes, {}, [value](double magnitude) { return std::abs(magnitude - std::abs(value)); });
  value = std::copysign(*nearest, value);
  const unsigned sign_bit = std::signbit(value) ? 8U : 0U;
  return sign_bit | static_cast<unsigned>(nearest - kMagnitudes.begin());
}

}  // namespace

size_t element_bytes(cudaDataType type) {
  return with_type(type, [](auto element) { return sizeof element; });
}

size_t array_bytes(cudaDataType type, size_t elements) {
  if (type == kFp4) return (elements + 1) / 2;
  return elements * element_bytes(type);
}

std::vector<std::byte> encode_array(cudaDataType type, std::span<double> values) {
  std::vector<std::byte> bytes(array_bytes(type, values.size()));
  for (size_t i = 0; i < values.size(); ++i) {
    if (type == kFp4) {
      bytes[i / 2] |= static_cast<std::byte>(round_to_fp4(values[i]) << (i % 2 * 4));
      continue;
    }
    std::byte* element = &bytes[array_bytes(type, i)];
    encode_element(type, values[i], element);
    values[i] = decode_element(type, element);
  }
  return bytes;
}

void encode_element(cudaDataType type, double value, std::byte* to) {
  with_type(type, [&]<class T>(T element) {
    if constexpr (std::is_arithmetic_v<T>) {
      element = static_cast<T>(std::is_integral_v<T> ? std::round(value) : value);
    } else {
      element = T(static_cast<float>(value));
    }
    std::memcpy(to, &element, sizeof element);
  });
}

double decode_element(cudaDataType type, const std::byte* from) {
  return with_type(type, [&]<class T>(T element) {
    std::memcpy(static_cast<void*>(&element), from, sizeof element);
    return static_cast<double>(static_cast<std::conditional_t<std::is_arithmetic_v<T>, T, float>>(element));
  });
}

}  // namespace kernels::cuda
