#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Users and their processes.
namespace bench::leases {

/// The number, where the user has no name.
std::string user_name(uid_t user);

/// The names of this process's groups.
std::vector<std::string> own_groups();

/// Tells a process from every other that has had, or will have, its pid.
struct ProcessMark {
  int pid = 0;
  int64_t start_ticks = 0;
  /// The boot and the pid namespace in which the two numbers hold.
  std::string world;
};

ProcessMark own_mark();

/// Whether it can be seen from here, still running for this user.
bool is_running(const ProcessMark& mark, uid_t user);

struct ProcessFacts {
  std::string user;
  std::string program;
};

/// For a pid that the driver gave. Nothing where that pid may mean another process here, as in a container.
std::optional<ProcessFacts> facts_of_gpu_process(int pid);

}  // namespace bench::leases
