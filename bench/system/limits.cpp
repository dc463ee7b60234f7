#include "bench/system/limits.h"

#include <algorithm>
#include <limits>
#include <sstream>

#include "bench/system/sysfs.h"
#include "kernels/common/errors.h"
#include "reports/support/text.h"

namespace bench {
namespace {

namespace fs = std::filesystem;

/// The process's cgroup for the controller and all above it, since any of them may hold the limit.
std::vector<fs::path> cgroup_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  for (const std::string& line : reports::split(read_text(root / "proc/self/cgroup").value_or(""), '\n')) {
    const std::vector<std::string> columns = reports::split(line, ':');
    if (columns.size() < 3) continue;
    const std::vector<std::string> controllers = reports::split(columns[1], ',');
    const bool unified = columns[1].empty();
    if (!unified && std::ranges::count(controllers, controller) == 0) continue;
    const std::string hierarchy = unified ? "" : controller;
    folders.push_back(root / "sys/fs/cgroup" / hierarchy);
    for (const fs::path& name : fs::path(columns[2]).relative_path()) folders.push_back(folders.back() / name);
  }
  return folders;
}

std::optional<int64_t> memory_limit(const fs::path& folder) {
  // Version 1 writes "no limit" as a huge number.
  constexpr double kUnlimited = 1e18;
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (const auto limit = read_leading_number(folder / name); limit && *limit < kUnlimited)
      return static_cast<int64_t>(*limit);
  }
  return std::nullopt;
}

/// Leaves out the page cache, which the kernel can reclaim.
int64_t memory_in_use(const fs::path& folder) {
  const double charged = read_leading_number(folder / "memory.current")
                             .value_or(read_leading_number(folder / "memory.usage_in_bytes").value_or(0));
  auto used = static_cast<int64_t>(charged);
  for (const std::string key : {"inactive_file", "active_file"}) {
    const fs::path statistics = folder / "memory.stat";
    used -= read_keyed_number(statistics, "total_" + key).value_or(read_keyed_number(statistics, key).value_or(0));
  }
  return std::max<int64_t>(used, 0);
}

std::optional<double> cpu_limit(const fs::path& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::istringstream(read_text(folder / "cpu.max").value_or("")) >> quota >> period)) {
    quota = read_leading_number(folder / "cpu.cfs_quota_us").value_or(0);
    period = read_leading_number(folder / "cpu.cfs_period_us").value_or(0);
  }
  if (quota > 0 && period > 0) return quota / period;
  return std::nullopt;
}

template <class T>
void tighten(std::optional<T>& limit, const std::optional<T>& other) {
  if (other && (!limit || *other < *limit)) limit = other;
}

}  // namespace

reports::CgroupLimits cgroup_limits(const fs::path& root) {
  reports::CgroupLimits limits;
  for (const fs::path& folder : cgroup_folders(root, "memory")) tighten(limits.memory_bytes, memory_limit(folder));
  for (const fs::path& folder : cgroup_folders(root, "cpu")) tighten(limits.cpus, cpu_limit(folder));
  return limits;
}

int64_t available_memory(const fs::path& root) {
  const auto host_kib = read_keyed_number(root / "proc/meminfo", "MemAvailable:");
  int64_t room = std::numeric_limits<int64_t>::max();
  if (host_kib) room = *host_kib * 1024;
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    if (const auto limit = memory_limit(folder)) room = std::min(room, *limit - memory_in_use(folder));
  }
  return std::max<int64_t>(room, 0);
}

void require_threads(size_t count, const fs::path& root) {
  for (const fs::path& folder : cgroup_folders(root, "pids")) {
    const auto max_threads = read_leading_number(folder / "pids.max");
    if (max_threads &&
        *max_threads - read_leading_number(folder / "pids.current").value_or(0) < static_cast<double>(count))
      throw kernels::Unavailable("the limit on processes leaves no room for its threads; raise pids.max");
  }
}

}  // namespace bench
