#pragma once

#include <span>

#include "bench/system/nvml.h"
#include "reports/model/report.h"

namespace bench::gpu {

/// The minimum, median and maximum of each sensor, and every throttle reason that was seen.
reports::Telemetry summarize(std::span<const GpuReading> readings);

std::optional<double> median_of(const std::optional<reports::Spread>& spread);

}  // namespace bench::gpu
