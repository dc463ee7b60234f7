#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/system/nvml_api.h"
#include "kernels/dynamic_library.h"
#include "reports/machine.h"
#include "reports/soak.h"

namespace bench {

struct GpuReading {
  std::optional<unsigned> sm_clock_mhz;
  std::optional<unsigned> memory_clock_mhz;
  std::optional<unsigned> power_mw;
  std::optional<unsigned> temperature_c;
  std::optional<nvml::Bits> clock_reasons;
};

/// What holds the clock back, as NVML's bits.
nvml::Bits reasons_of(const GpuReading& reading);
std::vector<std::string> reason_names(nvml::Bits reasons);

struct GpuUse {
  std::optional<int64_t> memory_bytes;
  std::optional<int64_t> free_bytes;
  std::optional<unsigned> utilization_percent;
  std::optional<unsigned> compute_processes;
  bool drives_display = false;
  /// Read only beside a display, where the number of processes says nothing.
  int64_t largest_compute_bytes = 0;
};

/// Why a card looks taken by someone else; empty if it is free.
std::string why_busy(const GpuUse& use);

struct GpuProcess {
  /// As the host numbers it, which is not how a container does.
  int pid = 0;
  std::optional<int64_t> memory_bytes;
  bool graphics = false;
};

struct MigSlice {
  nvml::Device device = nullptr;
  /// "GPU instance/compute instance", as older masks name it.
  std::string instances;
};

/// NVIDIA's management library. Any reading may be unknown, and none throws.
class Nvml {
 public:
  Nvml();

  /// What starting the library returned; nothing if it is not installed.
  std::optional<int> start_result() const { return start_result_; }
  bool is_simulated() const;
  unsigned count() const;
  /// Gives the driver's files back. No call works after it.
  void shut_down() const;

  /// Null, with the reason in `result`, if the card does not answer.
  nvml::Device by_index(unsigned index, int& result) const;
  nvml::Device by_uuid(const std::string& uuid) const;

  bool is_lost(nvml::Device device) const;
  /// The name, UUID, address, memory and MIG mode: the part of `describe` that is quick to read.
  reports::Gpu identify(nvml::Device device) const;
  reports::Gpu describe(nvml::Device device) const;
  std::optional<std::string> serial(nvml::Device device) const;
  std::optional<double> power_limit_w(nvml::Device device) const;
  GpuUse use(nvml::Device device) const;
  std::optional<std::vector<GpuProcess>> processes(nvml::Device device) const;
  bool is_prohibited(nvml::Device device) const;
  std::vector<MigSlice> slices(nvml::Device device) const;
  /// 0 over NVLink, and otherwise from 10 for one PCIe switch to 50 for another socket.
  std::optional<int> distance(nvml::Device from, nvml::Device to) const;
  GpuReading read(nvml::Device device) const;
  std::optional<unsigned> fan_percent(nvml::Device device) const;
  /// Since the driver was loaded.
  reports::ErrorCounts errors(nvml::Device device) const;
  /// Where the hardware steps in to protect the card.
  std::optional<unsigned> slowdown_temperature_c(nvml::Device device) const;
  /// Sets the link's `gen` and `width` as they are now.
  void read_link(nvml::Device device, reports::PcieLink& link) const;

 private:
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;
  template <class T, class... Arguments>
  std::optional<T> query(const char* function, Arguments... arguments) const;
  template <class... Arguments>
  std::optional<std::string> text(const char* function, Arguments... arguments) const;

  std::optional<kernels::DynamicLibrary> library_;
  std::optional<int> start_result_;
};

}  // namespace bench
