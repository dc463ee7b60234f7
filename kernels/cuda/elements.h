#pragma once

#include <library_types.h>

#include <cstddef>
#include <span>
#include <vector>

// Matrix elements on the host, in the types that the GPU multiplies.
namespace kernels::cuda {

/// CUDA_R_4F_E2M1, which headers before CUDA 12.8 lack.
inline constexpr auto kFp4 = static_cast<cudaDataType>(33);

/// Not for kFp4, whose elements take half a byte.
size_t element_bytes(cudaDataType type);
size_t array_bytes(cudaDataType type, size_t elements);

/// Stores the nearest values that the type can hold, and leaves those in `values`.
std::vector<std::byte> encode_array(cudaDataType type, std::span<double> values);

/// Stores the nearest value that the type can hold.
void encode_element(cudaDataType type, double value, std::byte* to);
double decode_element(cudaDataType type, const std::byte* from);

}  // namespace kernels::cuda
