#include "reports/model/soak.h"

#include <gtest/gtest.h>

#include <functional>

namespace {

using namespace reports;

Timeline timeline_of(const std::string& device, int seconds, const std::function<SoakPoint(int)>& point_at) {
  Timeline timeline{device};
  for (int t = 1; t <= seconds; ++t) {
    timeline.points.push_back(point_at(t));
    timeline.points.back().t_s = t;
  }
  return timeline;
}

TEST(Soak, HoldsTheLastQuarterAgainstTheFirstMinute) {
  const Timeline timeline = timeline_of("gpu0", 600, [](int t) {
    return t <= 200 ? SoakPoint{0, 100, 2500, 70, 440, 40} : SoakPoint{0, 75, 1900, 88, 350, 60, {"sw_thermal"}};
  });
  const SoakSummary summary = summary_of(timeline).value_or(SoakSummary{});
  EXPECT_DOUBLE_EQ(summary.slowdown(), 0.25);
  EXPECT_EQ(summary.throttle_s, 200);
  EXPECT_EQ(summary.fan_while_throttled, 60);
  EXPECT_EQ(summary.power_w, 440);
  EXPECT_FALSE(summary_of({"gpu0"}));
}

TEST(Soak, TellsWhichCardHeatsWhichFromADrift) {
  const auto rests = [](int t) { return t > 100 && t <= 130; };
  std::vector<Timeline> cards{
      timeline_of("gpu0", 200, [&](int t) { return rests(t) ? SoakPoint{} : SoakPoint{0, 100, 2500, 70}; }),
      timeline_of("gpu1", 200, [&](int t) { return SoakPoint{0, 100, 2500, rests(t) ? 74 : 80}; }),
      timeline_of("gpu2", 200, [&](int t) { return SoakPoint{0, rests(t) ? 90 : 80, 2000, 83}; }),
      timeline_of("gpu3", 200, [](int t) { return SoakPoint{0, 100, 2500, 90 - 0.2 * t}; })};
  for (Timeline& card : cards) card.together_until_s = 100;
  const std::vector<Heating> heatings = heatings_of(cards);
  ASSERT_EQ(heatings.size(), 2);
  EXPECT_EQ(heatings[0].source + heatings[0].victim + heatings[1].victim, "gpu0gpu1gpu2");
  EXPECT_DOUBLE_EQ(heatings[0].cooler_c, 6);
  EXPECT_DOUBLE_EQ(heatings[1].faster_share, 0.125);
}

}  // namespace
