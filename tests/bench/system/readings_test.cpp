// What the driver's readings and results are taken to mean.

#include <gtest/gtest.h>

#include <cstdlib>

#include "bench/benchmarks/gemm/settling.h"
#include "bench/system/driver.h"
#include "bench/system/nvml.h"
#include "reports/support/units.h"

namespace {

using namespace bench;
using reports::kMiB;

GpuUse holding(int64_t used_mib, int64_t total_mib, bool display, int64_t graphics_mib = 0) {
  return {.memory_bytes = used_mib * kMiB,
          .free_bytes = (total_mib - used_mib) * kMiB,
          .drives_display = display,
          .graphics_bytes = graphics_mib * kMiB};
}

TEST(Busy, ADesktopMayHoldMoreOfALargerCard) {
  EXPECT_EQ(why_busy(holding(3534, 20475, true, 861)), "");
  EXPECT_EQ(why_busy(holding(2200, 4096, true)), "");
  EXPECT_NE(why_busy(holding(3534, 20475, false)), "");
  EXPECT_NE(why_busy(holding(6000, 24576, true, 500)), "");
  EXPECT_NE(why_busy(holding(6000, 98304, true)), "");
}

TEST(Busy, GraphicsCountOnlyOnceTheyWouldCrowdAJobOut) {
  EXPECT_EQ(why_busy(holding(1500, 24576, false, 1400)), "");
  EXPECT_NE(why_busy(holding(20000, 24576, true, 19500)), "");
}

TEST(ClockReasons, OnlyThoseThatLastAreKept) {
  LastingReasons reasons;
  std::vector<nvml::Bits> kept;
  constexpr nvml::Bits kHot = nvml::kReasonSoftwareThermal;
  for (const nvml::Bits bits : {kHot, nvml::Bits{0}, kHot, nvml::Bits{0}, kHot, nvml::Bits{0}})
    kept.push_back(reasons.filter({.clock_reasons = bits}).clock_reasons.value());
  EXPECT_EQ(kept, (std::vector<nvml::Bits>{0, 0, 0, 0, kHot, 0}));
  EXPECT_FALSE(reasons.filter({}).clock_reasons);
}

TEST(Driver, WithNoCardOnTheBusOnlySomeResultsMeanThatThereIsNone) {
  setenv("GPUBENCH_SYSFS", "/nonexistent/sys", 1);
  for (const auto result : {std::optional<int>(), std::optional(0), std::optional(nvml::kDriverNotLoaded)})
    EXPECT_FALSE(why_no_gpus(result));
  EXPECT_EQ(why_no_gpus(nvml::kBlockedBySystem).value().code, "driver_blocked");
  EXPECT_EQ(why_no_gpus(nvml::kInsufficientPower).value().code, "power_cables");
  EXPECT_EQ(why_no_gpus(999).value().code, "driver_failed");
  unsetenv("GPUBENCH_SYSFS");
}

TEST(Settling, LeavesTwoThirdsOfATimeoutToTheRest) {
  const Hold hurried = hold_for({.timeout = 9}, 12);
  EXPECT_NEAR(12 * (hurried.rest + hurried.most), 3, 1e-9);
  EXPECT_TRUE(hurried.hurried);
  EXPECT_FALSE(hold_for({.timeout = 60}, 12).hurried);
  EXPECT_FALSE(hold_for({}, 12).hurried);
}

TEST(Settling, TakesThreeLevelWindows) {
  const Window level{690e12, 1700, 699};
  EXPECT_FALSE(has_settled(std::vector{level, level}));
  EXPECT_TRUE(has_settled(std::vector<Window>{{790e12, 1980, 400}, level, level, level}));
  EXPECT_TRUE(has_settled(std::vector<Window>(3, {690e12})));
}

TEST(Settling, AnyOfRateClockAndPowerHoldsItUp) {
  const Window level{690e12, 1700, 699};
  for (const Window& moving : {Window{710e12, 1700, 699}, Window{690e12, 1760, 699}, Window{690e12, 1700, 600}})
    EXPECT_FALSE(has_settled(std::vector{moving, level, level}));
}

}  // namespace
