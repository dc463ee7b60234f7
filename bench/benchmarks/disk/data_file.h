#pragma once

#include <cstdint>
#include <span>

#include "bench/worker/worker.h"

namespace bench {

/// O_DIRECT needs buffers, offsets and lengths that are multiples of this.
inline constexpr size_t kDirectAlignment = 4096;
inline constexpr uint64_t kScratchSeed = 7;

/// The file that a job reads. Scratch is filled with the pattern kScratchSeed by the first job that needs it.
class DataFile {
 public:
  /// Throws Unavailable, after a finding that says why, if the file is in RAM or the disk is full.
  explicit DataFile(const Job& job, int fd = kDataFd);

  int fd() const { return fd_; }
  size_t size() const { return size_; }

  /// Turns O_DIRECT on or off. Throws Unavailable if the file system does not support it.
  void bypass_cache(bool bypass) const;
  /// Asks the kernel to forget its cached copy of the first `bytes` of the file.
  void drop_cache(size_t bytes) const;
  /// Fills the buffer, or as much of it as the file has left. Returns the bytes read.
  size_t read(std::span<std::byte> buffer, size_t offset) const;

 private:
  void fill_scratch(const Settings& settings);

  int fd_;
  size_t size_ = 0;
};

}  // namespace bench
