#include "bench/leases/users.h"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "bench/system/process.h"
#include "bench/system/sysfs.h"
#include "reports/support/encoding.h"
#include "reports/support/text.h"

namespace bench::leases {
namespace {

std::string proc_path(int pid, const char* name) { return fmt::format("/proc/{}/{}", pid, name); }

std::string pid_namespace() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
}

const std::string& own_pid_scope() {
  static const std::string pid_scope = boot_id() + " " + pid_namespace();
  return pid_scope;
}

std::optional<int64_t> uid_of(int pid) { return read_keyed_number(proc_path(pid, "status"), "Uid:"); }

bool has_loaded_cuda(int pid) {
  std::ifstream maps(proc_path(pid, "maps"));
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/libcuda.so") != std::string::npos) return true;
  }
  return false;
}

std::string group_name(gid_t id) {
  const group* entry = getgrgid(id);
  return entry != nullptr ? entry->gr_name : std::to_string(id);
}

}  // namespace

std::string user_name(uid_t user) {
  // A directory service may take milliseconds to answer.
  static std::map<uid_t, std::string> known;
  const auto [name, added] = known.try_emplace(user, std::to_string(user));
  if (!added) return name->second;
  if (const passwd* entry = getpwuid(user)) name->second = entry->pw_name;
  return name->second;
}

std::vector<std::string> own_groups() {
  std::vector<gid_t> ids(static_cast<size_t>(std::max(getgroups(0, nullptr), 0)));
  ids.resize(static_cast<size_t>(std::max(getgroups(static_cast<int>(ids.size()), ids.data()), 0)));
  ids.push_back(getegid());
  std::vector<std::string> names(ids.size());
  std::ranges::transform(ids, names.begin(), group_name);
  return names;
}

ProcessIdentity own_identity() { return {getpid(), state_of(getpid()).start_ticks.value_or(-1), own_pid_scope()}; }

bool is_running(const ProcessIdentity& process, uid_t user) {
  return process.pid_scope == own_pid_scope() && state_of(process.pid).start_ticks == process.start_ticks &&
         uid_of(process.pid) == user;
}

std::optional<ProcessOwner> owner_of_gpu_process(int pid) {
  // The kernel gives its first pid namespace this fixed number.
  const bool on_host = pid_namespace() == "pid:[4026531836]";
  const auto owner = uid_of(pid);
  if (!owner || !(on_host || has_loaded_cuda(pid))) return std::nullopt;
  return ProcessOwner{user_name(static_cast<uid_t>(*owner)),
                      reports::decode_text(read_text(proc_path(pid, "comm")).value_or(""))};
}

}  // namespace bench::leases
