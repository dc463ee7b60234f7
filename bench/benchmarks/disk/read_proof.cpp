#include "bench/benchmarks/disk/read_proof.h"

#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/system/sysfs.h"
#include "kernels/common/errors.h"
#include "reports/support/units.h"

namespace bench {
namespace {

constexpr double kMinShare = 0.9;
constexpr uint32_t kZfs = 0x2FC12FC1;
// NFS, CIFS, SMB2, 9p, FUSE and virtiofs, Ceph, Lustre, GPFS and BeeGFS.
constexpr std::array<uint32_t, 9> kNetworkFileSystems{0x6969,     0xFF534D42, 0xFE534D42, 0x01021997, 0x65735546,
                                                      0x00C36400, 0x0BD00BD0, 0x47504653, 0x19830326};

std::optional<int64_t> device_bytes_read() { return read_keyed_number("/proc/self/io", "read_bytes:"); }

}  // namespace

ReadAccounting accounting_of(int fd) {
  struct statfs system{};
  if (fstatfs(fd, &system) != 0) return ReadAccounting::exact;
  const auto type = static_cast<uint32_t>(system.f_type);
  if (std::ranges::count(kNetworkFileSystems, type) > 0) return ReadAccounting::meaningless;
  if (type == kZfs) return ReadAccounting::may_miss_reads;
  return ReadAccounting::exact;
}

void skip_as_cached(const std::string& reason) {
  send({.finding = reports::Finding{
            "disk_cached", reports::Severity::warning, "disk", "Disk speed was not measured: " + reason + ".",
            "Give --dir or --file a place on the drive that holds your data, on ext4 or XFS if you can."}});
  throw kernels::Unavailable(reason);
}

DeviceReadMeter::DeviceReadMeter(ReadAccounting accounting) : accounting_(accounting), start_(device_bytes_read()) {}

std::optional<double> DeviceReadMeter::record(double bytes_read, Measurement& measurement) const {
  const auto now = device_bytes_read();
  if (start_ && now && accounting_ != ReadAccounting::meaningless) {
    const double share = static_cast<double>(*now - *start_) / bytes_read;
    if (accounting_ == ReadAccounting::exact || share >= kMinShare) {
      measurement.details["device_read_share"] = std::round(std::min(share, 1.0) * 100) / 100;
      return share;
    }
  }
  measurement.details["source"] = "unproven";
  return std::nullopt;
}

void DeviceReadMeter::require_device_reads(double bytes_read, Measurement& measurement) const {
  const auto share = record(bytes_read, measurement);
  if (!share || *share >= kMinShare) return;
  skip_as_cached("the drive supplied only " + reports::format_percent(*share) +
                 " of the bytes read, so a cache, a compressed file system, or holes in the file gave the rest");
}

}  // namespace bench
