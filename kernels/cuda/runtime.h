#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

// Owners for the CUDA runtime's handles. Each belongs to the device that was current when it was made.
namespace kernels::cuda {

class CudaError : public std::runtime_error {
 public:
  CudaError(cudaError_t code, const char* call);
  cudaError_t code() const { return code_; }

 private:
  cudaError_t code_;
};

/// Throws Unavailable when the card is out of memory or the build has no code for it, and CudaError for any other
/// failure.
void check(cudaError_t code, const char* call);

size_t free_device_memory();

/// The name of a wheel for this build's CUDA, such as "nvidia-nccl-cu13".
inline std::string wheel_of(const std::string& library) {
  return "nvidia-" + library + "-cu" + std::to_string(CUDART_VERSION / 1000);
}

class DeviceBuffer {
 public:
  explicit DeviceBuffer(size_t bytes);
  std::byte* data() const { return memory_.get(); }
  size_t size() const { return size_; }

  /// The same address, for a kernel's argument.
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data());
  }

 private:
  std::unique_ptr<std::byte, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
  size_t size_;
};

class PinnedBuffer {
 public:
  explicit PinnedBuffer(size_t bytes);
  std::span<std::byte> bytes() const { return {memory_.get(), size_}; }

 private:
  std::unique_ptr<std::byte, cudaError_t (*)(void*)> memory_{nullptr, cudaFreeHost};
  size_t size_;
};

class Event {
 public:
  Event();
  cudaEvent_t get() const { return event_.get(); }
  void wait() const;
  /// Waits for this event.
  double seconds_since(const Event& start) const;
  bool is_complete() const;

 private:
  std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)> event_{nullptr, cudaEventDestroy};
};

/// Every call but `wait` only queues work.
class Stream {
 public:
  Stream();
  cudaStream_t get() const { return stream_.get(); }

  void upload(std::byte* device, std::span<const std::byte> host) const;
  void download(std::span<std::byte> host, const std::byte* device) const;
  void copy_on_device(std::byte* to, const std::byte* from, size_t bytes) const;
  /// Sets every bit, which is NaN in each floating-point type: stale data then fails verification.
  void poison(std::byte* device, size_t bytes) const;
  void record(const Event& event) const;
  /// Makes later work on this stream wait until the event is complete.
  void wait_for_event(const Event& event) const;
  void wait() const;

 private:
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_{nullptr, cudaStreamDestroy};
};

}  // namespace kernels::cuda
