#pragma once

#include <span>

#include "bench/system/nvml.h"
#include "reports/model/report.h"

namespace bench::gpu {

/// The spread of each reading, and every reason seen for holding the clocks back.
reports::Telemetry summarize(std::span<const GpuReading> readings);

}  // namespace bench::gpu
