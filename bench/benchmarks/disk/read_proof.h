#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "bench/worker/worker.h"

// Whether reads came from a drive, and not from a cache.
namespace bench {

/// What the kernel's count of a process's reads means on a file system.
enum class ReadAccounting {
  exact,
  /// ZFS before 2.3 fetches through threads of its own, so a low count shows nothing.
  may_miss_reads,
  /// It counts what a server sent, which may have come from the server's cache.
  meaningless
};

ReadAccounting accounting_of(int fd);

/// Sends a finding with the reason, and throws Unavailable.
[[noreturn]] void skip_as_cached(const std::string& reason);

/// Counts what this process makes the block layer fetch.
class DeviceReadMeter {
 public:
  explicit DeviceReadMeter(ReadAccounting accounting);

  /// Records the share of `bytes_read` that the drive supplied and returns it, or records that it is unproven.
  std::optional<double> record(double bytes_read, Measurement& measurement) const;
  /// As `record`, but throws Unavailable if too much came from a cache.
  void require_device_reads(double bytes_read, Measurement& measurement) const;

 private:
  ReadAccounting accounting_;
  std::optional<int64_t> start_;
};

}  // namespace bench
