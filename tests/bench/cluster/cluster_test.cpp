#include <gmock/gmock.h>

#include <set>

#include "bench/cluster/cluster_plan.h"
#include "kernels/common/collective.h"

namespace {

using namespace bench;
using kernels::Collective;

TEST(Rounds, EveryPairMeetsOnceAndNobodyTwiceInARound) {
  for (int members = 2; members <= 33; ++members) {
    std::multiset<std::pair<int, int>> meetings;
    for (int round = 0; round < rounds_for(members); ++round) {
      for (int member = 0; member < members; ++member) {
        const int partner = partner_in_round(member, members, round).value_or(-1);
        if (partner < 0) continue;
        ASSERT_EQ(partner_in_round(partner, members, round), member);
        meetings.insert({member, partner});
      }
    }
    EXPECT_LE(rounds_for(members), members);
    EXPECT_EQ(meetings.size(), static_cast<size_t>(members * (members - 1)));
    EXPECT_EQ(std::set(meetings.begin(), meetings.end()).size(), meetings.size());
  }
}

TEST(Split, IsWholeAndInProportion) {
  EXPECT_THAT(proportional_split(100, std::vector{2.0, 1.0, 2.0}), testing::ElementsAre(40, 20, 40));
  EXPECT_THAT(proportional_split(10, std::vector{1.0, 1.0, 1.0}), testing::UnorderedElementsAre(4, 3, 3));
  EXPECT_THAT(proportional_split(10, std::vector{1.0, 0.01}), testing::ElementsAre(10, 0));
}

TEST(Collectives, TheCheckCatchesAMissingRankAndAWrongPart) {
  std::vector<float> sum(12);
  std::vector<float> input(12);
  for (size_t rank = 0; rank < 3; ++rank) {
    EXPECT_FALSE(kernels::matches_output(sum, {Collective::allreduce, 12, 3}, 0));
    kernels::write_input(input, rank);
    std::ranges::transform(sum, input, sum.begin(), std::plus());
  }
  EXPECT_TRUE(kernels::matches_output(sum, {Collective::allreduce, 12, 3}, 0));
  EXPECT_TRUE(kernels::matches_output(std::span(sum).subspan(4), {Collective::reduce_scatter, 12, 3}, 1));
  EXPECT_FALSE(kernels::matches_output(std::span(sum).subspan(4), {Collective::reduce_scatter, 12, 3}, 2));
}

}  // namespace
