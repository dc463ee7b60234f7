#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "bench/benchmarks/disk/options.h"

namespace bench {

struct Completion {
  size_t slot = 0;
  size_t bytes = 0;
};

/// Reads in flight on one file, at most one for each slot. Buffers must outlive the queue.
class ReadQueue {
 public:
  virtual ~ReadQueue() = default;
  virtual std::string engine() const = 0;
  /// Registers the buffers, so the kernel need not pin pages for each read. If it works, every later buffer must lie
  /// within `buffers`.
  virtual bool pin(std::span<std::byte> /*buffers*/) { return false; }
  virtual void submit(size_t slot, std::span<std::byte> buffer, int64_t offset) = 0;
  /// The next read to finish. Throws if it failed.
  virtual Completion wait() = 0;
};

/// io_uring, or where that is forbidden, as in many containers, a thread for each slot that calls pread.
/// Throws Unavailable if `engine` requires io_uring and it is forbidden.
std::unique_ptr<ReadQueue> make_read_queue(int fd, size_t slots, IoEngine engine);

}  // namespace bench
