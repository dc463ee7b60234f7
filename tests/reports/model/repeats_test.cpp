#include "reports/model/repeats.h"

#include <gmock/gmock.h>

#include "tests/reports/samples.h"

namespace {

using namespace reports;

TEST(Repeats, EachRunBecomesASampleAndAFailureIsKept) {
  Result crashed{
      .benchmark = "gemm", .device = "gpu1", .params = gemm_result("", {1}).params, .status = Status::crashed};
  const std::vector<Result> merged = merge_repeats({gemm_result("gpu0", {1, 2, 3}), gemm_result("gpu1", {5}),
                                                    gemm_result("gpu0", {8}), crashed, gemm_result("gpu0", {4})});
  ASSERT_EQ(merged.size(), 2);
  EXPECT_THAT(merged[0].samples, testing::ElementsAre(2, 8, 4));
  EXPECT_EQ(std::pair(merged[0].value, number_of(merged[0].details, "runs")),
            std::pair(std::optional(4.0), std::optional(3.0)));
  EXPECT_EQ(merged[1].status, Status::crashed);
}

}  // namespace
