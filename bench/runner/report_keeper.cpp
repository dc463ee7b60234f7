#include "bench/runner/report_keeper.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "bench/system/process.h"

namespace bench {

Keeper::Keeper() : turn_(eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (std::array<int, 2> ends{}; pipe2(ends.data(), O_CLOEXEC) == 0) {
    watched_ = reports::Descriptor(ends[0]);
    held_ = reports::Descriptor(ends[1]);
  }
}

Keeper::~Keeper() { dismiss(); }

void Keeper::renew(const std::function<void()>& last_act) {
  const pid_t copy = watched_ && turn_ ? fork() : -1;
  if (copy == 0) wait_and_act(last_act);
  // At a limit on processes, the older copy stays.
  if (copy < 0) return;
  setpgid(copy, copy);
  dismiss();
  copy_ = copy;
}

void Keeper::wait_and_act(const std::function<void()>& last_act) const {
  // A kill of the run's process group must miss it, whichever of the two processes runs first. So must one by name.
  setpgid(0, 0);
  prctl(PR_SET_NAME, "report-keeper");
  // Leases and the journal are held by descriptors, and must end with the run.
  constexpr int kTurn = 3;
  dup2(watched_.get(), STDIN_FILENO);
  dup2(turn_.get(), kTurn);
  closefrom(kTurn + 1);
  for (char unused = 0; read(STDIN_FILENO, &unused, 1) < 0 && errno == EINTR;) continue;
  try {
    if (eventfd_t count = 0; eventfd_read(kTurn, &count) == 0) last_act();
  } catch (const std::exception& error) {
    say(error.what());
  }
  _exit(EXIT_SUCCESS);
}

void Keeper::dismiss() const {
  if (copy_ < 0) return;
  kill(copy_, SIGKILL);
  while (waitpid(copy_, nullptr, 0) < 0 && errno == EINTR) continue;
}

}  // namespace bench
