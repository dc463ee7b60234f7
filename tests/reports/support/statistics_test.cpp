#include "reports/support/statistics.h"

#include <gmock/gmock.h>

namespace {

using namespace reports;

TEST(Statistics, TheIntervalComesFromOrderStatistics) {
  EXPECT_EQ(median({4, 1, 3, 2}), 2.5);
  EXPECT_FALSE(median_interval({1}));
  const Interval of_six = median_interval({6, 5, 4, 3, 2, 1}).value();
  EXPECT_EQ(std::tuple(of_six.low, of_six.high, of_six.confidence), std::tuple(1, 6, 0.968));
  std::vector<double> ranks;
  for (int rank = 1; rank <= 100; ++rank) ranks.push_back(rank);
  // The textbook ranks for 100 samples.
  EXPECT_EQ(median_interval(ranks).value().low, 40);
  EXPECT_EQ(median_interval(ranks).value().high, 61);
}

}  // namespace
