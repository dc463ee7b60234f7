#pragma once

#include <sys/types.h>

#include <functional>

#include "reports/support/files.h"

namespace bench {

/// Keeps a sleeping copy of this process, which acts only if this one is killed. That saves results from SIGKILL and
/// from the kernel's search for memory, and leaves no file to clear away. The process must have only one thread.
class Keeper {
 public:
  Keeper();
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper();

  /// Replaces the copy with one of the present state. `last_act` runs there, with only stdout and stderr open.
  void renew(const std::function<void()>& last_act);

 private:
  [[noreturn]] void wait_and_act(const std::function<void()>& last_act) const;
  void dismiss() const;

  /// A pipe that nobody writes to, and that closes when this process ends.
  reports::Descriptor watched_, held_;
  /// It can be read once, so that only one copy acts.
  reports::Descriptor turn_;
  pid_t copy_ = -1;
};

}  // namespace bench
