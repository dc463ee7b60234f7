#include "reports/compare/comparison.h"

#include <gmock/gmock.h>

#include <random>

#include "reports/model/repeats.h"
#include "tests/reports/samples.h"

namespace {

using namespace reports;

std::optional<Change> change_between(const Result& before, const Result& after) {
  return compare({{"a", {.results = {before}}}, {"b", {.results = {after}}}}).rows.at(0).entries.at(1).change;
}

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

TEST(Compare, TellsChangeFromNoise) {
  const Result base = gemm_result("gpu0", {99, 100, 101});
  EXPECT_EQ(change_between(base, gemm_result("gpu0", {89, 90, 91})), Change::slower);
  EXPECT_EQ(change_between(base, gemm_result("gpu0", {109, 110, 111})), Change::faster);
  EXPECT_EQ(change_between(base, gemm_result("gpu0", {101.9, 102, 102.1})), Change::same) << "under the noise floor";
  EXPECT_EQ(change_between(base, gemm_result("gpu0", {70, 90, 110})), Change::same) << "the intervals overlap";
}

ComparisonEntry on_a_virtual_machine(const Result& before, const Result& after) {
  Report first{.results = {before}};
  first.machine.virtual_machine = true;
  return compare({{"a", first}, {"b", {.results = {after}}}}).rows.at(0).entries.at(1);
}

TEST(Compare, SaysWhenItCannotTell) {
  Result before = gemm_result("cpu", {99, 100, 101});
  Result after = gemm_result("cpu", {79, 80, 81});
  EXPECT_EQ(on_a_virtual_machine(before, after).change, Change::slower);
  EXPECT_FALSE(on_a_virtual_machine(before, before).too_noisy);
  EXPECT_TRUE(on_a_virtual_machine(before, gemm_result("cpu", {60, 80, 100})).too_noisy);
  before.benchmark = after.benchmark = "memory";
  EXPECT_EQ(change_between(before, after), Change::slower);
  const ComparisonEntry shared = on_a_virtual_machine(before, after);
  EXPECT_EQ(std::tuple(shared.change, shared.too_noisy, shared.clear_loss), std::tuple(Change::same, true, 0));
  before.details["runs"] = after.details["runs"] = 6;
  EXPECT_EQ(on_a_virtual_machine(before, after).change, Change::slower) << "whole runs were the samples";
}

TEST(Compare, IsHonestAboutRunsThatDrift) {
  std::mt19937 random(1);  // The test must repeat.
  std::normal_distribution<double> noise(0, 0.02);
  const auto run_at = [&](double speed) {
    const double level = speed * (1 + noise(random));
    std::vector<double> samples(30);
    std::ranges::generate(samples, [&] { return level * (1 + noise(random)); });
    return gemm_result("gpu0", samples);
  };
  int false_alarms = 0;
  int caught = 0;
  for (int pair = 0; pair < 1000; ++pair) {
    false_alarms += change_between(run_at(100), run_at(100)) != Change::same ? 1 : 0;
    caught += change_between(run_at(100), run_at(80)) == Change::slower ? 1 : 0;
  }
  EXPECT_LT(false_alarms, 80);
  EXPECT_EQ(caught, 1000);
}

TEST(Repeats, EachRunBecomesASampleAndAFailureStands) {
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

TEST(Compare, ALongerTimeIsSlower) {
  Result before = gemm_result("gpu0", {2e-6, 2e-6});
  Result after = gemm_result("gpu0", {4e-6, 4e-6});
  before.unit = after.unit = "s";
  EXPECT_EQ(change_between(before, after), Change::slower);
}

TEST(Compare, JoinsOnlyLikeWithLike) {
  const Report other{.results = {gemm_result("gpu0", {50}, "fp16"), gemm_result("cpu", {1})}};
  const Comparison comparison = compare({{"a", report_with("a", {100})}, {"b", other}});
  ASSERT_EQ(comparison.rows.size(), 3);
  EXPECT_FALSE(comparison.rows[1].entries.at(0).ratio);
  EXPECT_FALSE(comparison.rows[2].entries.at(0).ratio);
}

TEST(Compare, FollowsACardThatMovedToAnotherSlot) {
  const Report before = report_with("ws", {100, 50});
  Report after = report_with("ws", {50, 100});
  std::swap(after.machine.gpus[0].uuid, after.machine.gpus[1].uuid);
  const Comparison comparison = compare({{"a", before}, {"b", after}});
  ASSERT_EQ(comparison.rows.at(0).entries.size(), 4);
  for (const ComparisonEntry& entry : comparison.rows[0].entries) EXPECT_EQ(entry.change, Change::same);
}

TEST(Compare, AWrongResultIsNoFigure) {
  Report after = report_with("b", {900});
  after.results[0].verified = false;
  const ComparisonRow row = compare({{"a", report_with("a", {100})}, {"b", after}}).rows.at(0);
  EXPECT_EQ(row.entries.size(), 1);
  EXPECT_EQ(row.missing.at(0).status, Status::failed);
}

TEST(Compare, NamesASlowCardAndNotAnOrdinarySpread) {
  EXPECT_THAT(compare({{"a", report_with("a", {100, 100, 100, 97})}}).outliers, testing::IsEmpty());
  const Comparison comparison = compare({{"a", report_with("a", {100, 101})}, {"b", report_with("b", {99, 75})}});
  ASSERT_EQ(comparison.outliers.size(), 1);
  EXPECT_EQ(comparison.outliers[0].machine + " " + comparison.outliers[0].device, "b gpu1");
}

}  // namespace
