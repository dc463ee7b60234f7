#include "bench/benchmarks/disk/data_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "bench/benchmarks/disk/read_proof.h"
#include "bench/system/stopwatch.h"
#include "kernels/common/errors.h"
#include "kernels/common/host_buffer.h"
#include "kernels/common/pattern.h"
#include "reports/support/files.h"
#include "reports/support/units.h"

namespace bench {
namespace {

using reports::kMiB;

constexpr size_t kWriteBytes = 8 * kMiB;
constexpr size_t kMinScratchBytes = 32 * kMiB;

[[noreturn]] void refuse_full(const std::string& reason) {
  send({.finding = full_disk_finding(reason), .incomplete = true});
  throw kernels::Unavailable(reason);
}

bool set_direct(int fd, bool direct) {
  const int flags = fcntl(fd, F_GETFL);
  return fcntl(fd, F_SETFL, direct ? flags | O_DIRECT : flags & ~O_DIRECT) == 0;
}

}  // namespace

DataFile::DataFile(const Job& job, int fd)
    : fd_(fd), size_(static_cast<size_t>(std::max<off_t>(lseek(fd, 0, SEEK_END), 0))) {
  if (struct statfs system{};
      fstatfs(fd_, &system) == 0 && (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC)) {
    refuse_cached("the file lies in RAM (tmpfs), not on a disk");
  }
  if (!job.user_file) {
    // A worker that was stopped may have left a part of a block.
    size_ -= size_ % kWriteBytes;
    if (size_ < kMinScratchBytes) fill_scratch(job.settings);
  }
}

void DataFile::fill_scratch(const Settings& settings) {
  auto wanted = static_cast<size_t>(settings.bytes.value_or(by_mode<int64_t>(settings.mode, 256, 2048, 8192) * kMiB));
  wanted = std::max(wanted, kMinScratchBytes);
  if (struct statfs system{}; fstatfs(fd_, &system) == 0 && system.f_blocks > 0) {
    // Other programs keep half of the free space.
    wanted = std::min<size_t>(wanted, system.f_bavail * static_cast<size_t>(system.f_bsize) / 2);
  }
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0) wanted = std::min<size_t>(wanted, limit.rlim_cur);
  if (wanted < kMinScratchBytes) refuse_full("it has no room to spare for a 32 MiB scratch file");
  const double seconds = settings.bytes ? INFINITY : by_mode<double>(settings.mode, 1, 4, 30);
  const kernels::HostBuffer block(kWriteBytes, kernels::Pages::huge);
  set_direct(fd_, true);
  const Stopwatch watch;
  for (size_ = 0; size_ + kWriteBytes <= wanted && (size_ < kMinScratchBytes || watch.seconds() < seconds);
       size_ += kWriteBytes) {
    kernels::write_pattern(block.bytes(), kScratchSeed, size_);
    const ssize_t written = pwrite(fd_, block.bytes().data(), kWriteBytes, static_cast<off_t>(size_));
    if (written != static_cast<ssize_t>(kWriteBytes)) {
      const int error = written < 0 ? errno : ENOSPC;
      const bool released = ftruncate(fd_, 0) == 0;
      const std::string reason = "the scratch file could not be written (" + reports::error_text(error) + ")";
      if (released && (error == ENOSPC || error == EDQUOT || error == EFBIG)) refuse_full(reason);
      throw std::runtime_error(reason);
    }
    heartbeat();
  }
  fdatasync(fd_);
}

void DataFile::bypass_cache(bool bypass) const {
  // Where nothing can be proven anyway, the result says so.
  if (!set_direct(fd_, bypass) && bypass && accounting_of(fd_) == Accounting::exact)
    refuse_cached("the file system does not allow reads that bypass its cache");
}

void DataFile::drop_cache(size_t bytes) const {
  // In pieces, because a checkpoint that was just downloaded takes long to reach the disk, and only then can be
  // dropped.
  constexpr off_t kPiece = 64 * kMiB;
  for (off_t offset = 0; offset < static_cast<off_t>(bytes); offset += kPiece) {
    sync_file_range(fd_, offset, kPiece,
                    SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    posix_fadvise(fd_, offset, kPiece, POSIX_FADV_DONTNEED);
    heartbeat();
  }
}

size_t DataFile::read(std::span<std::byte> buffer, size_t offset) const {
  size_t done = 0;
  while (done < buffer.size() && offset + done < size_) {
    const ssize_t count = pread(fd_, &buffer[done], buffer.size() - done, static_cast<off_t>(offset + done));
    if (count <= 0)
      throw std::runtime_error(count < 0 ? "a read failed: " + reports::error_text(errno) : "the file shrank");
    done += static_cast<size_t>(count);
  }
  return done;
}

}  // namespace bench
