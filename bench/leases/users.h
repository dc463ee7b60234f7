#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Users and their processes.
namespace bench::leases {

/// The uid as text if the user has no name.
std::string user_name(uid_t user);

/// The names of this process's groups.
std::vector<std::string> own_groups();

/// Identifies a process even after its pid has been reused.
struct ProcessIdentity {
  int pid = 0;
  int64_t start_ticks = 0;
  /// The boot ID and the pid namespace in which the two numbers are valid.
  std::string pid_scope;
};

ProcessIdentity own_identity();

/// Whether the process is visible from here, still runs, and belongs to this user.
bool is_running(const ProcessIdentity& process, uid_t user);

struct ProcessOwner {
  std::string user;
  std::string program;
};

/// For a pid that NVML reported. Nothing if that pid may mean another process here, as in a container.
std::optional<ProcessOwner> owner_of_gpu_process(int pid);

}  // namespace bench::leases
