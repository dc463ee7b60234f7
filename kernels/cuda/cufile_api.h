#pragma once

#include <sys/types.h>

#include <cstddef>

// The part of cufile.h in use, which not every toolkit ships. tests/headers checks it against NVIDIA's header.
namespace kernels::cufile {

constexpr int kOpaqueFd = 1;
constexpr unsigned kAllowCompatibilityBit = 1;

struct Error {
  int error;
  int cuda_error;
};

struct Description {
  int type;
  union {
    int fd;
    void* handle;
  };
  const void* operations;
};

struct DriverProperties {
  unsigned major_version;
  unsigned minor_version;
  size_t poll_threshold;
  size_t max_direct_io;
  unsigned status_flags;
  unsigned control_flags;
  // Later fields, and room for releases that add more.
  unsigned rest[64];  // NOLINT(modernize-avoid-c-arrays)
};

using DriverOpen = Error();
using DriverClose = Error();
using DriverGetProperties = Error(DriverProperties*);
using HandleRegister = Error(void**, Description*);
using HandleDeregister = void(void*);
using BufferRegister = Error(const void*, size_t, int);
using BufferDeregister = Error(const void*);
using Read = ssize_t(void* handle, void* buffer, size_t bytes, off_t file_offset, off_t buffer_offset);

}  // namespace kernels::cufile
