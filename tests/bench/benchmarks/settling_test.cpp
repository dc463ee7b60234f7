#include "bench/benchmarks/gemm/settling.h"

#include <gtest/gtest.h>

#include <vector>

namespace {

using namespace bench;

TEST(Settling, LeavesTwoThirdsOfATimeoutToTheRest) {
  const SustainedTiming timing = sustained_timing({.timeout = 9}, 12);
  EXPECT_NEAR(12 * (timing.rest + timing.max_duration), 3, 1e-9);
  EXPECT_TRUE(timing.cut_short);
  EXPECT_FALSE(sustained_timing({.timeout = 60}, 12).cut_short);
  EXPECT_FALSE(sustained_timing({}, 12).cut_short);
}

TEST(Settling, TakesThreeSteadyWindows) {
  const Window steady{690e12, 1700, 699};
  EXPECT_FALSE(has_settled(std::vector{steady, steady}));
  EXPECT_TRUE(has_settled(std::vector<Window>{{790e12, 1980, 400}, steady, steady, steady}));
  EXPECT_TRUE(has_settled(std::vector<Window>(3, {690e12})));
}

TEST(Settling, RateClockAndPowerMustAllBeSteady) {
  const Window steady{690e12, 1700, 699};
  for (const Window& moving : {Window{710e12, 1700, 699}, Window{690e12, 1760, 699}, Window{690e12, 1700, 600}})
    EXPECT_FALSE(has_settled(std::vector{moving, steady, steady}));
}

}  // namespace
