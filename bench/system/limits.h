#pragma once

#include <cstdint>
#include <filesystem>

#include "reports/model/machine.h"

namespace bench {

/// The tightest limits on this process in cgroup v1 or v2. `root` holds proc/ and sys/.
reports::CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

/// What this process can take without swapping or being killed: the minimum over the host and its cgroups.
int64_t available_memory(const std::filesystem::path& root = "/");

/// Throws Unavailable unless the cgroups allow `count` more threads. Some libraries crash if they cannot start one.
void require_threads(size_t count, const std::filesystem::path& root = "/");

}  // namespace bench
