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

[[noreturn]] void skip_as_disk_full(const std::string& reason) {
  send({.finding = full_disk_finding(reason), .incomplete = true});
  throw kernels::Unavailable(reason);
}

bool set_direct(int fd, bool direct) {
  const int flags = fcntl(fd, F_GETFL);
  const int new_flags = direct ? flags | O_DIRECT : flags & ~O_DIRECT;
  return fcntl(fd, F_SETFL, new_flags) == 0;
}

bool is_in_ram(int fd) {
  struct statfs system{};
  return fstatfs(fd, &system) == 0 && (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

/// The requested size, limited by the free space and by the limit on a file's size.
size_t scratch_bytes(int fd, const Settings& settings) {
  auto bytes = static_cast<size_t>(settings.bytes.value_or(by_mode<int64_t>(settings.mode, 256, 2048, 8192) * kMiB));
  bytes = std::max(bytes, kMinScratchBytes);
  if (struct statfs system{}; fstatfs(fd, &system) == 0 && system.f_blocks > 0) {
    // Half of the free space is left to other programs.
    bytes = std::min<size_t>(bytes, system.f_bavail * static_cast<size_t>(system.f_bsize) / 2);
  }
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0) bytes = std::min<size_t>(bytes, limit.rlim_cur);
  return bytes;
}

/// Empties the file and throws if the write fails.
void write_block(int fd, std::span<const std::byte> block, size_t offset) {
  const ssize_t written = pwrite(fd, block.data(), block.size(), static_cast<off_t>(offset));
  if (written == std::ssize(block)) return;
  const int error = written < 0 ? errno : ENOSPC;
  const bool emptied = ftruncate(fd, 0) == 0;
  const bool out_of_space = error == ENOSPC || error == EDQUOT || error == EFBIG;
  const std::string reason = "the scratch file could not be written (" + reports::error_text(error) + ")";
  if (emptied && out_of_space) skip_as_disk_full(reason);
  throw std::runtime_error(reason);
}

}  // namespace

DataFile::DataFile(const Job& job, int fd)
    : fd_(fd), size_(static_cast<size_t>(std::max<off_t>(lseek(fd, 0, SEEK_END), 0))) {
  if (is_in_ram(fd_)) skip_as_cached("the file is in RAM (tmpfs), not on a disk");
  if (!job.user_file) {
    // A worker that was stopped may have left a part of a block.
    size_ -= size_ % kWriteBytes;
    if (size_ < kMinScratchBytes) fill_scratch(job.settings);
  }
}

void DataFile::fill_scratch(const Settings& settings) {
  const size_t wanted = scratch_bytes(fd_, settings);
  if (wanted < kMinScratchBytes) skip_as_disk_full("it has no room to spare for a 32 MiB scratch file");
  // Without --size, a slow disk gets a smaller file.
  const double max_seconds = settings.bytes ? INFINITY : by_mode<double>(settings.mode, 1, 4, 30);
  const kernels::HostBuffer block(kWriteBytes, kernels::Pages::huge);
  set_direct(fd_, true);
  const Stopwatch watch;
  for (size_ = 0; size_ + kWriteBytes <= wanted; size_ += kWriteBytes) {
    if (size_ >= kMinScratchBytes && watch.seconds() >= max_seconds) break;
    kernels::write_pattern(block.bytes(), kScratchSeed, size_);
    write_block(fd_, block.bytes(), size_);
    heartbeat();
  }
  fdatasync(fd_);
}

void DataFile::bypass_cache(bool bypass) const {
  // On a file system where device reads cannot be counted, the result is marked "unproven" instead.
  if (!set_direct(fd_, bypass) && bypass && accounting_of(fd_) == ReadAccounting::exact)
    skip_as_cached("the file system does not allow reads that bypass its cache");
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
