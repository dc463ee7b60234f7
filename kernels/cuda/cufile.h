#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "kernels/cuda/runtime.h"

namespace kernels::cuda {

/// Reads a file, open with O_DIRECT, into device memory through cuFile.
///
/// cuFile silently falls back to copying through host memory when GPUDirect Storage is not set up. So where the
/// nvidia_fs module is loaded, a first try forbids that fallback, and only its success counts as GPUDirect.
class CuFileReader {
 public:
  /// Throws Unavailable.
  CuFileReader(int fd, const DeviceBuffer& target, bool nvidia_fs_loaded);
  ~CuFileReader();

  /// Reads to the same offset in the target. Safe to call from several threads.
  void read(size_t offset, size_t bytes) const;

  /// Unknown where the kernel's own peer-to-peer path may or may not have been taken.
  std::optional<bool> used_gpudirect() const { return used_gpudirect_; }

 private:
  struct Session;
  const DeviceBuffer& target_;
  std::unique_ptr<Session> session_;
  std::optional<bool> used_gpudirect_;
};

}  // namespace kernels::cuda
