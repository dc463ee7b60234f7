#include "bench/leases/people.h"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "bench/system/process.h"
#include "bench/system/sysfs.h"
#include "reports/support/encoding.h"
#include "reports/support/text.h"

namespace bench::leases {
namespace {

std::string file_of(int pid, const char* name) { return fmt::format("/proc/{}/{}", pid, name); }

std::string pid_namespace() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
}

const std::string& own_world() {
  static const std::string world = boot_id() + " " + pid_namespace();
  return world;
}

std::optional<int64_t> owner_of(int pid) { return read_keyed_number(file_of(pid, "status"), "Uid:"); }

bool has_loaded_cuda(int pid) {
  std::ifstream maps(file_of(pid, "maps"));
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/libcuda.so") != std::string::npos) return true;
  }
  return false;
}

}  // namespace

std::string user_name(uid_t user) {
  // A directory service may take milliseconds to answer.
  static std::map<uid_t, std::string> known;
  const auto [place, added] = known.try_emplace(user, std::to_string(user));
  if (const passwd* entry = added ? getpwuid(user) : nullptr) place->second = entry->pw_name;
  return place->second;
}

std::vector<std::string> own_groups() {
  std::vector<gid_t> ids(static_cast<size_t>(std::max(getgroups(0, nullptr), 0)));
  ids.resize(static_cast<size_t>(std::max(getgroups(static_cast<int>(ids.size()), ids.data()), 0)));
  ids.push_back(getegid());
  std::vector<std::string> names;
  for (const gid_t id : ids) {
    const group* entry = getgrgid(id);
    names.push_back(entry != nullptr ? entry->gr_name : std::to_string(id));
  }
  return names;
}

ProcessMark own_mark() { return {getpid(), state_of(getpid()).start_ticks.value_or(-1), own_world()}; }

bool is_running(const ProcessMark& mark, uid_t user) {
  return mark.world == own_world() && state_of(mark.pid).start_ticks == mark.start_ticks && owner_of(mark.pid) == user;
}

std::optional<ProcessFacts> facts_of_gpu_process(int pid) {
  // The kernel gives its first pid namespace this fixed number.
  const bool on_host = pid_namespace() == "pid:[4026531836]";
  const auto owner = owner_of(pid);
  if (!owner || !(on_host || has_loaded_cuda(pid))) return std::nullopt;
  return ProcessFacts{user_name(static_cast<uid_t>(*owner)),
                      reports::decode_text(read_text(file_of(pid, "comm")).value_or(""))};
}

}  // namespace bench::leases
