#pragma once

#include <span>

#include "kernels/cuda/runtime.h"

namespace bench::gpu {

/// A count in device memory, starting at zero, for kernels to add to.
class Counter {
 public:
  explicit Counter(const kernels::cuda::Stream& stream) : stream_(stream) {
    kernels::cuda::check(cudaMemsetAsync(device_.data(), 0, sizeof(unsigned), stream.get()), "cudaMemsetAsync");
  }

  unsigned* address() const { return reinterpret_cast<unsigned*>(device_.data()); }

  /// Waits for the stream.
  unsigned read() const {
    unsigned count = 0;
    stream_.download(std::as_writable_bytes(std::span(&count, 1)), device_.data());
    stream_.wait();
    return count;
  }

 private:
  const kernels::cuda::Stream& stream_;
  kernels::cuda::DeviceBuffer device_{sizeof(unsigned)};
};

}  // namespace bench::gpu
