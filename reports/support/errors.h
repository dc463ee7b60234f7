#pragma once

#include <stdexcept>

namespace reports {

/// The exit status of both programs. 126 and 127 follow the shell, for the command that `pick` runs.
enum class Exit { done = 0, fault = 1, bad_input = 2, not_tested = 3, cannot_run = 126, not_found = 127 };

/// Bad usage or unreadable input. The message names the file or flag, the cause and the fix.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace reports
