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

TEST(Soak, ComparesTheLastQuarterWithTheFirstMinute) {
  const Timeline timeline = timeline_of("gpu0", 600, [](int t) {
    if (t <= 200) return SoakPoint{.rate = 100, .temperature_c = 70, .power_w = 440, .fan_percent = 40};
    return SoakPoint{
        .rate = 75, .temperature_c = 88, .power_w = 350, .fan_percent = 60, .throttle_reasons = {"sw_thermal"}};
  });
  const SoakSummary summary = summary_of(timeline).value_or(SoakSummary{});
  EXPECT_DOUBLE_EQ(summary.slowdown(), 0.25);
  EXPECT_EQ(summary.throttle_s, 200);
  EXPECT_EQ(summary.fan_while_throttled, 60);
  EXPECT_EQ(summary.power_w, 440);
  EXPECT_FALSE(summary_of({"gpu0"}));
}

TEST(Soak, TellsWhichCardHeatsWhichFromADrift) {
  const auto gpu0_is_idle = [](int t) { return t > 100 && t <= 130; };
  const auto goes_idle = [&](int t) {
    if (gpu0_is_idle(t)) return SoakPoint{};
    return SoakPoint{.rate = 100, .temperature_c = 70};
  };
  const auto cools_down = [&](int t) {
    const double temperature_c = gpu0_is_idle(t) ? 74 : 80;
    return SoakPoint{.rate = 100, .temperature_c = temperature_c};
  };
  const auto speeds_up = [&](int t) {
    const double rate = gpu0_is_idle(t) ? 90 : 80;
    return SoakPoint{.rate = rate, .temperature_c = 83};
  };
  const auto drifts = [](int t) { return SoakPoint{.rate = 100, .temperature_c = 90 - 0.2 * t}; };
  std::vector<Timeline> cards{timeline_of("gpu0", 200, goes_idle), timeline_of("gpu1", 200, cools_down),
                              timeline_of("gpu2", 200, speeds_up), timeline_of("gpu3", 200, drifts)};
  for (Timeline& card : cards) card.together_until_s = 100;
  const std::vector<NeighbourHeating> heatings = find_neighbour_heating(cards);
  ASSERT_EQ(heatings.size(), 2);
  EXPECT_EQ(heatings[0].source + heatings[0].neighbour + heatings[1].neighbour, "gpu0gpu1gpu2");
  EXPECT_DOUBLE_EQ(heatings[0].cooler_c, 6);
  EXPECT_DOUBLE_EQ(heatings[1].faster_share, 0.125);
}

}  // namespace
