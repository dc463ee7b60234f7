#pragma once

#include <stdexcept>

namespace kernels {

/// The work cannot run here, because a library, a feature or memory is missing. It is not a hardware failure.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kernels
