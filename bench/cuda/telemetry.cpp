#include "bench/cuda/telemetry.h"

#include <algorithm>

namespace bench::gpu {
namespace {

std::optional<reports::Spread> spread_of(std::span<const GpuReading> readings,
                                         std::optional<unsigned> GpuReading::* field, double per_unit = 1) {
  std::vector<double> values;
  for (const GpuReading& reading : readings) {
    if (const auto value = reading.*field) values.push_back(*value / per_unit);
  }
  if (values.empty()) return std::nullopt;
  return reports::Spread{std::ranges::min(values), reports::median(values), std::ranges::max(values)};
}

}  // namespace

reports::Telemetry summarize(std::span<const GpuReading> readings) {
  reports::Telemetry telemetry{.readings = static_cast<int>(readings.size()),
                               .sm_clock_mhz = spread_of(readings, &GpuReading::sm_clock_mhz),
                               .memory_clock_mhz = spread_of(readings, &GpuReading::memory_clock_mhz),
                               .power_w = spread_of(readings, &GpuReading::instant_power_mw, 1000),
                               .temperature_c = spread_of(readings, &GpuReading::temperature_c)};
  if (!telemetry.power_w) telemetry.power_w = spread_of(readings, &GpuReading::power_mw, 1000);
  std::optional<nvml::Bits> seen;
  for (const GpuReading& reading : readings) {
    if (reading.clock_reasons) seen = seen.value_or(0) | throttle_reasons_of(reading);
  }
  if (seen) telemetry.throttle_reasons = throttle_reason_names(*seen);
  return telemetry;
}

std::optional<double> median_of(const std::optional<reports::Spread>& spread) {
  if (!spread) return std::nullopt;
  return spread->median;
}

}  // namespace bench::gpu
