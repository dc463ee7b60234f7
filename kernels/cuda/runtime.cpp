#include "kernels/cuda/runtime.h"

#include "kernels/common/errors.h"

namespace kernels::cuda {

CudaError::CudaError(cudaError_t code, const char* call)
    : std::runtime_error(std::string(call) + ": " + cudaGetErrorString(code) + " (CUDA error " + std::to_string(code) +
                         ")"),
      code_(code) {}

void check(cudaError_t code, const char* call) {
  if (code == cudaSuccess) return;
  // Clears the error, so that the next launch is not blamed for it.
  cudaGetLastError();
  if (code == cudaErrorMemoryAllocation) throw Unavailable(std::string("not enough free memory for ") + call);
  if (code == cudaErrorNoKernelImageForDevice)
    throw Unavailable("this build has no code for the card; cards before Turing need a build with CUDA 12");
  if (code == cudaErrorUnsupportedPtxVersion)
    throw Unavailable("the driver is too old to compile this build's code for the card; update it");
  throw CudaError(code, call);
}

size_t free_device_memory() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

DeviceBuffer::DeviceBuffer(size_t bytes) : size_(bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  memory_.reset(static_cast<std::byte*>(memory));
}

PinnedBuffer::PinnedBuffer(size_t bytes) : size_(bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault), "cudaHostAlloc");
  memory_.reset(static_cast<std::byte*>(memory));
}

Event::Event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "cudaEventCreate");
  event_.reset(event);
}

void Event::wait() const { check(cudaEventSynchronize(get()), "cudaEventSynchronize"); }

double Event::seconds_since(const Event& start) const {
  wait();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), get()), "cudaEventElapsedTime");
  return milliseconds / 1e3;
}

bool Event::is_complete() const {
  const cudaError_t state = cudaEventQuery(get());
  if (state == cudaErrorNotReady) {
    // It must not linger as the last error.
    static_cast<void>(cudaGetLastError());
    return false;
  }
  check(state, "cudaEventQuery");
  return true;
}

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  stream_.reset(stream);
}

void Stream::upload(std::byte* device, std::span<const std::byte> host) const {
  check(cudaMemcpyAsync(device, host.data(), host.size(), cudaMemcpyHostToDevice, get()), "cudaMemcpyAsync");
}

void Stream::download(std::span<std::byte> host, const std::byte* device) const {
  check(cudaMemcpyAsync(host.data(), device, host.size(), cudaMemcpyDeviceToHost, get()), "cudaMemcpyAsync");
}

void Stream::copy_on_device(std::byte* to, const std::byte* from, size_t bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, get()), "cudaMemcpyAsync");
}

void Stream::poison(std::byte* device, size_t bytes) const {
  check(cudaMemsetAsync(device, 0xFF, bytes, get()), "cudaMemsetAsync");
}

void Stream::record(const Event& event) const { check(cudaEventRecord(event.get(), get()), "cudaEventRecord"); }

void Stream::wait_for_event(const Event& event) const {
  check(cudaStreamWaitEvent(get(), event.get(), 0), "cudaStreamWaitEvent");
}

void Stream::wait() const { check(cudaStreamSynchronize(get()), "cudaStreamSynchronize"); }

}  // namespace kernels::cuda
