#pragma once

#include <stdexcept>

namespace kernels {

/// The work cannot run on this machine, through no fault of the hardware: a library, feature or memory is lacking.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kernels
