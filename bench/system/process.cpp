#include "bench/system/process.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include "bench/system/sysfs.h"
#include "reports/support/text.h"

namespace bench {

void forbid_core_files() {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
}

std::string boot_id() { return read_text("/proc/sys/kernel/random/boot_id").value_or(""); }

ProcessState state_of(int pid) {
  constexpr size_t kStartField = 19;
  const std::string line = read_text(fmt::format("/proc/{}/stat", pid)).value_or("");
  // The program's name comes first, in parentheses, and may hold anything.
  const std::vector<std::string> fields = reports::split(reports::trim(line.substr(line.rfind(')') + 1)), ' ');
  if (fields.size() <= kStartField || fields[0] == "Z" || fields[0] == "X") return {};
  return {fields[0].front(), std::strtoll(fields[kStartField].c_str(), nullptr, 10)};
}

}  // namespace bench
