#include "bench/cuda/startup.h"

#include <fmt/core.h>

#include "bench/system/driver.h"
#include "bench/system/pci.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "kernels/cuda/runtime.h"

namespace bench::gpu {
namespace {

using kernels::cuda::check;
using reports::Finding;
using reports::Severity;

/// Explains the errors that mean a problem with the driver or its setup. Nothing for any other code.
std::optional<Finding> startup_finding(cudaError_t code, const std::optional<std::string>& id) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (code == cudaErrorInsufficientDriver && driver > 0) {
    return driver_finding(
        "driver_too_old",
        fmt::format("The driver supports CUDA {}.{}, and gpubench was built with CUDA {}.", driver / 1000,
                    driver % 1000 / 10, CUDART_VERSION / 1000),
        fmt::format("Update the NVIDIA driver, or rebuild gpubench with a CUDA {} toolkit.", driver / 1000));
  }
  switch (code) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
      return driver_finding(
          "driver_missing", "The driver's CUDA library, libcuda.so.1, is missing or is a stub.",
          "Install the driver's compute libraries, and take any stubs folder out of LD_LIBRARY_PATH.");
    case cudaErrorSystemDriverMismatch:
    case cudaErrorCompatNotSupportedOnDevice:
      return driver_finding("driver_mismatch", "The CUDA library and the kernel's driver are of different versions.",
                            "Reboot after a driver update. In a container, remove its cuda-compat package.");
    case cudaErrorSystemNotReady:
      return driver_finding("driver_not_ready", "A service that the driver needs is not running.",
                            "On an NVSwitch machine, start nvidia-fabricmanager.");
    case cudaErrorInitializationError:
    case cudaErrorNoDevice:
    case cudaErrorOperatingSystem:
    case cudaErrorUnknown:
      return Finding{
          "driver_failed", Severity::error, id,
          fmt::format("The driver lists the card, but CUDA does not start (error {}).", static_cast<int>(code)),
          "This is common after a suspend. Reload the nvidia_uvm module, or reboot. In a container, check "
          "/dev/nvidia-uvm."};
    case cudaErrorDevicesUnavailable:
      return Finding{
          "gpu_busy", Severity::warning, id,
          id.value_or("A GPU") + " accepts no new process: it is in exclusive use, or its compute mode is prohibited.",
          "Wait for its job to end, or check its compute mode in nvidia-smi."};
    default:
      return std::nullopt;
  }
}

void require_started(cudaError_t code, const char* call, const std::optional<std::string>& id) {
  if (const auto finding = startup_finding(code, id)) {
    send({.finding = finding, .incomplete = true});
    throw kernels::Unavailable("CUDA did not start: " + finding->code);
  }
  check(code, call);
}

std::string uuid_text(const cudaUUID_t& uuid) {
  std::string text = "GPU";
  for (size_t i = 0; i < sizeof uuid.bytes; ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    if (starts_group) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

}  // namespace

void start_device(int device, const std::string& id) {
  require_started(cudaSetDevice(device), "cudaSetDevice", id);
  heartbeat();
}

reports::Gpu describe_device(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  reports::Gpu gpu;
  gpu.name = static_cast<const char*>(properties.name);
  gpu.uuid = uuid_text(properties.uuid);
  gpu.pci_address =
      pci_address(static_cast<unsigned>(properties.pciDomainID), static_cast<unsigned>(properties.pciBusID),
                  static_cast<unsigned>(properties.pciDeviceID));
  gpu.memory_bytes = static_cast<int64_t>(properties.totalGlobalMem);
  gpu.compute_capability = (properties.major * 10 + properties.minor) / 10.0;
  gpu.sms = properties.multiProcessorCount;
  gpu.l2_bytes = properties.l2CacheSize;
  gpu.integrated = properties.integrated != 0;
  return gpu;
}

void probe(const Job& /*job*/) {
  int count = 0;
  if (const cudaError_t code = cudaGetDeviceCount(&count); code != cudaErrorNoDevice)
    require_started(code, "cudaGetDeviceCount", std::nullopt);
  Probe found;
  for (int device = 0; device < count; ++device) found.gpus.push_back({describe_device(device)});
  send({.probe = found});
}

}  // namespace bench::gpu
