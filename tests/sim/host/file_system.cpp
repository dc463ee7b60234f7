// Lets the disk pass for another kind of file system.

#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstdlib>

#include "tests/sim/host/clock.h"

extern "C" int fstatfs(int fd, struct statfs* system) noexcept {
  const auto result = static_cast<int>(syscall(SYS_fstatfs, fd, system));
  if (const char* type = std::getenv(sim::kFileSystemVariable); type != nullptr && result == 0)
    system->f_type = std::strtol(type, nullptr, 0);
  return result;
}
