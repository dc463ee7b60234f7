#pragma once

#include "bench/worker/job.h"
#include "reports/model/machine.h"

namespace bench::gpu {

/// Makes the device current and creates its context.
/// When the driver or a setting is in the way, sends a finding with the remedy and throws Unavailable.
void start_device(int device, const std::string& id);

/// What CUDA knows about the device.
reports::Gpu describe_device(int device);

/// Lists the devices that CUDA shows, which is the only sure way to read CUDA_VISIBLE_DEVICES.
void probe(const Job& job);

}  // namespace bench::gpu
