#include "bench/runner/standby_process.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "reports/commands/notice.h"

namespace bench {
namespace {

/// glibc 2.28 has no closefrom.
void close_descriptors_after(int last_kept) {
  std::vector<int> open;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
    open.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : open) {
    if (descriptor > last_kept) close(descriptor);
  }
}

}  // namespace

StandbyProcess::StandbyProcess() : token_(eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (std::array<int, 2> ends{}; pipe2(ends.data(), O_CLOEXEC) == 0) {
    pipe_read_end_ = reports::Descriptor(ends[0]);
    pipe_write_end_ = reports::Descriptor(ends[1]);
  }
}

StandbyProcess::~StandbyProcess() { stop_copy(); }

void StandbyProcess::renew(const std::function<void()>& on_kill) {
  if (!pipe_read_end_ || !token_) return;
  const pid_t copy = fork();
  if (copy == 0) wait_for_parent_death(on_kill);
  // If the fork fails, as at a process limit, the older copy stays.
  if (copy < 0) return;
  setpgid(copy, copy);
  stop_copy();
  copy_ = copy;
}

void StandbyProcess::wait_for_parent_death(const std::function<void()>& on_kill) const {
  // A kill by process group or by name must miss the copy. The parent sets the group too, since either may run first.
  setpgid(0, 0);
  prctl(PR_SET_NAME, "report-keeper");
  // Leases and the journal are held by descriptors, and must end with the run.
  constexpr int kTokenFd = 3;
  dup2(pipe_read_end_.get(), STDIN_FILENO);
  dup2(token_.get(), kTokenFd);
  close_descriptors_after(kTokenFd);
  for (char unused = 0; read(STDIN_FILENO, &unused, 1) < 0 && errno == EINTR;) continue;
  try {
    if (eventfd_t count = 0; eventfd_read(kTokenFd, &count) == 0) on_kill();
  } catch (const std::exception& error) {
    reports::print_notice(error.what());
  }
  _exit(EXIT_SUCCESS);
}

void StandbyProcess::stop_copy() const {
  if (copy_ < 0) return;
  kill(copy_, SIGKILL);
  while (waitpid(copy_, nullptr, 0) < 0 && errno == EINTR) continue;
}

}  // namespace bench
