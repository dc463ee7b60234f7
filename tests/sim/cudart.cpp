// Stands in for the calls of libcudart that the product makes, apart from kernel launches.

#include <cuda_runtime_api.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "reports/support/units.h"
#include "tests/sim/cudart_call.h"
#include "tests/sim/memory.h"
#include "tests/sim/peers.h"
#include "tests/sim/streams.h"

using namespace sim;

namespace {

Device& device_number(int ordinal) {
  if (ordinal < 0 || std::cmp_greater_equal(ordinal, visible_devices().size())) throw Failure{cudaErrorInvalidDevice};
  return *visible_devices()[static_cast<size_t>(ordinal)];
}

void make_context() {
  advance_clock_to(now() + machine().scenario.context_s);
  std::atexit([] {
    for (Device* device : visible_devices()) {
      if (device->card.fault_in == Work::exit && device->card.fault != Fault::lost) suffer_fault(*device, Work::exit);
    }
  });
}

cudaUUID_t uuid_bytes(std::string text) {
  text.erase(0, 4);
  std::erase(text, '-');
  cudaUUID_t uuid{};
  for (size_t i = 0; i < sizeof uuid.bytes; ++i)
    uuid.bytes[i] = static_cast<char>(std::stoi(text.substr(2 * i, 2), nullptr, 16));
  return uuid;
}

}  // namespace

extern "C" {

/// Replaces libc's, since Linux cannot read straight into the memory that Windows has pinned.
ssize_t pread(int fd, void* buffer, size_t bytes, off_t offset) {
  if (machine().scenario.wsl && is_pinned(buffer, bytes)) {
    errno = EFAULT;
    return -1;
  }
  return syscall(SYS_pread64, fd, buffer, bytes, offset);
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = std::exchange(last_error, cudaSuccess);
  return machine().sticky != cudaSuccess ? machine().sticky : error;
}

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorIllegalAddress  ? "illegal address"
         : error == cudaErrorLaunchFailure ? "launch failure"
                                           : "error of the simulated GPU";
}

cudaError_t cudaDriverGetVersion(int* version) {
  const Driver driver = machine().scenario.driver;
  *version = driver == Driver::absent ? 0 : driver == Driver::too_old ? CUDART_VERSION - 1000 : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call([&] { *count = static_cast<int>(visible_devices().size()); });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call([&] {
    device_number(device);
    current_ordinal() = device;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return runtime_call([&] {
    const Card& card = device_number(device).card;
    const Slice* slice = device_number(device).slice;
    const auto capability = static_cast<int>(std::lround(card.spec.compute_capability * 10));
    *properties = {};
    std::snprintf(static_cast<char*>(properties->name), sizeof properties->name, "%s", card.name.c_str());
    properties->uuid = uuid_bytes(slice != nullptr ? slice->uuid : card.uuid);
    properties->pciDomainID = static_cast<int>(card.domain);
    properties->pciBusID = static_cast<int>(card.bus);
    properties->pciDeviceID = static_cast<int>(card.device);
    properties->totalGlobalMem = device_number(device).total_bytes();
    properties->major = capability / 10;
    properties->minor = capability % 10;
    properties->multiProcessorCount = slice != nullptr ? slice->sms : card.spec.sms.value_or(1);
    properties->l2CacheSize = static_cast<int>(card.spec.l2_mb * reports::kMiB);
    properties->integrated = card.spec.form == reports::GpuForm::integrated ? 1 : 0;
  });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return runtime_call([&] {
    *free = current_device().free_bytes();
    *total = current_device().total_bytes();
  });
}

cudaError_t cudaMalloc(void** address, size_t bytes) {
  return runtime_call([&] {
    static std::once_flag context;
    std::call_once(context, make_context);
    *address = allocate_device(bytes);
  });
}

cudaError_t cudaFree(void* address) {
  return runtime_call([&] {
    synchronize_all();
    free_device(address);
  });
}

cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
  return runtime_call([&] { *address = allocate_pinned(bytes); });
}

cudaError_t cudaFreeHost(void* address) {
  return runtime_call([&] {
    synchronize_all();
    free_pinned(address);
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call([&] { copy_async(to, from, bytes, kind, stream_of(stream)); });
}

cudaError_t cudaDeviceCanAccessPeer(int* possible, int device, int peer) {
  return runtime_call(
      [&] { *possible = device != peer && can_reach(device_number(device).card, device_number(peer).card) ? 1 : 0; });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return runtime_call([&] {
    constexpr size_t kMaxPeers = 8;
    Device& own = current_device();
    if (!can_reach(own.card, device_number(peer).card))
      violation(cudaErrorPeerAccessUnsupported, "peer access that is not offered");
    if (own.peers.size() >= kMaxPeers) throw Failure{cudaErrorTooManyPeers};
    if (!own.peers.insert(&device_number(peer)).second)
      violation(cudaErrorPeerAccessAlreadyEnabled, "peer access is enabled twice");
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return runtime_call([&] {
    if (current_device().peers.erase(&device_number(peer)) == 0)
      violation(cudaErrorPeerAccessNotEnabled, "peer access was not enabled");
  });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return runtime_call(
      [&] { copy_to_peer(to, device_number(to_device), from, device_number(from_device), bytes, stream_of(stream)); });
}

cudaError_t cudaMemsetAsync(void* address, int value, size_t bytes, cudaStream_t stream) {
  return runtime_call([&] {
    const Location place = require_device(address, bytes, "the target of cudaMemsetAsync");
    Stream& queue = launch_stream(stream);
    queue.enqueue({memory_seconds(queue.device.card, static_cast<double>(bytes)),
                   [=] { return place.allocation->fill(place.offset, bytes, value), true; }});
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return runtime_call([&] { *stream = create_stream(); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call([&] { destroy_stream(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call([&] { stream_of(stream).synchronize(); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return runtime_call([&] {
    if (const auto& mark = event_of(event).recorded) stream_of(stream).follow(*mark);
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return runtime_call([&] { *event = create_event(); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call([&] { destroy_event(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call([&] {
    if (event_of(event).device != &stream_of(stream).device)
      violation(cudaErrorInvalidResourceHandle, "an event is recorded on another card's stream");
    event_of(event).recorded = stream_of(stream).mark();
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call([&] {
    if (const auto& mark = event_of(event).recorded) mark->stream->wait_for(*mark);
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return runtime_call([&] {
    const auto& mark = event_of(event).recorded;
    if (!mark) return;
    mark->stream->catch_up();
    if (mark->stream->has_run(*mark)) return;
    // Asking takes time, or a loop that polls would last as long as the work really does.
    advance_clock_to(std::min(mark->time, now() + 20e-6));
    throw Failure{cudaErrorNotReady};
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return runtime_call([&] {
    const auto& first = event_of(start).recorded;
    const auto& last = event_of(end).recorded;
    if (!first || !last) violation(cudaErrorInvalidResourceHandle, "the time of an event that was never recorded");
    if (!first->stream->has_run(*first) || !last->stream->has_run(*last))
      violation(cudaErrorNotReady, "the time of an event that was not waited for");
    *milliseconds = static_cast<float>((last->time - first->time) * 1e3);
  });
}

}  // extern "C"
