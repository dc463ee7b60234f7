#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace bench {

/// A core file of a crashed worker would be gigabytes left in the user's folder.
void forbid_core_files();

/// Differs after every boot. Empty if the kernel does not say.
std::string boot_id();

struct ProcessState {
  /// 'R', 'S', 'T' and so on. It is 'Z' once the process has ended, also while its parent has not noticed.
  char letter = 'Z';
  std::optional<int64_t> start_ticks;
};
ProcessState state_of(int pid);

}  // namespace bench
