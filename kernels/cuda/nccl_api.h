#pragma once

#include <array>

// The part of nccl.h in use, which toolkits do not ship. tests/headers checks it against NVIDIA's header.
namespace kernels::nccl {

using Handle = struct CommunicatorHandle*;

struct UniqueId {
  std::array<char, 128> bytes;
};

constexpr int kSuccess = 0;
constexpr int kCudaError = 1;
constexpr int kFloat = 7;
constexpr int kSum = 0;

}  // namespace kernels::nccl
