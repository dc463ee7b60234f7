#pragma once

#include <driver_types.h>

#include "tests/sim/machine.h"

namespace sim {

inline thread_local cudaError_t last_error = cudaSuccess;

/// Runs the body of a runtime call, unless the driver or an earlier fault fails it first.
template <class Body>
cudaError_t runtime_call(Body body) {
  Machine& state = machine();
  const std::lock_guard lock(state.mutex);
  try {
    if (state.scenario.driver == Driver::mismatch) throw Failure{cudaErrorSystemDriverMismatch};
    if (state.scenario.driver == Driver::suspended) throw Failure{cudaErrorUnknown};
    if (state.scenario.driver == Driver::blocked) throw Failure{cudaErrorOperatingSystem};
    if (state.scenario.driver != Driver::ok) throw Failure{cudaErrorInsufficientDriver};
    if (visible_devices().empty()) throw Failure{cudaErrorNoDevice};
    if (state.sticky != cudaSuccess) throw Failure{state.sticky};
    body();
    return cudaSuccess;
  } catch (const Failure& failure) {
    return last_error = failure.code;
  }
}

}  // namespace sim
