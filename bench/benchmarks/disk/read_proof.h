#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "bench/worker/worker.h"

// Whether reads came from a drive, and not from a cache.
namespace bench {

/// What the kernel's count of a process's reads means on a file system.
enum class Accounting {
  exact,
  /// ZFS before 2.3 fetches through threads of its own, so a low count shows nothing.
  may_miss_reads,
  /// It counts what a server sent, which may have come from the server's cache.
  meaningless
};

Accounting accounting_of(int fd);

/// Throws Unavailable, after a finding that gives the reason.
[[noreturn]] void refuse_cached(const std::string& reason);

/// Counts what this process makes the block layer fetch.
class DeviceReadMeter {
 public:
  explicit DeviceReadMeter(Accounting accounting);

  /// Records the share of `bytes_read` that the drive supplied and returns it, or records that it is unproven.
  std::optional<double> record(double bytes_read, Measurement& measurement) const;
  /// As `record`, and refuses a low share.
  void prove(double bytes_read, Measurement& measurement) const;

 private:
  Accounting accounting_;
  std::optional<int64_t> start_;
};

}  // namespace bench
