#pragma once

#include <sys/types.h>

#include <functional>

#include "reports/support/files.h"

namespace bench {

/// Keeps a forked copy of this process asleep, which wakes only if this one is killed. That saves the results from
/// SIGKILL and the OOM killer, and needs no temporary file. The process must have only one thread.
class StandbyProcess {
 public:
  StandbyProcess();
  StandbyProcess(const StandbyProcess&) = delete;
  StandbyProcess& operator=(const StandbyProcess&) = delete;
  ~StandbyProcess();

  /// Replaces the copy with a fork of the current state. `on_kill` runs there, with only stdout and stderr open.
  void renew(const std::function<void()>& on_kill);

 private:
  [[noreturn]] void wait_for_parent_death(const std::function<void()>& on_kill) const;
  void stop_copy() const;

  /// A pipe that nobody writes to, and that closes when this process ends.
  reports::Descriptor pipe_read_end_, pipe_write_end_;
  /// An eventfd that can be read once, so that only one copy acts if two exist at the time of the kill.
  reports::Descriptor token_;
  pid_t copy_ = -1;
};

}  // namespace bench
