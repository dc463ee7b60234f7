#include "reports/compare/comparison.h"

#include <gmock/gmock.h>

#include <random>

#include "reports/compare/regression.h"
#include "tests/reports/samples.h"

namespace {

using namespace reports;

std::optional<Change> change_between(const Result& before, const Result& after) {
  return compare({{"a", {.results = {before}}}, {"b", {.results = {after}}}}).rows.at(0).entries.at(1).change;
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

TEST(Compare, MarksResultsThatAreTooNoisy) {
  Result before = gemm_result("cpu", {99, 100, 101});
  Result after = gemm_result("cpu", {79, 80, 81});
  EXPECT_EQ(on_a_virtual_machine(before, after).change, Change::slower);
  EXPECT_FALSE(on_a_virtual_machine(before, before).too_noisy);
  EXPECT_TRUE(on_a_virtual_machine(before, gemm_result("cpu", {60, 80, 100})).too_noisy);
  before.benchmark = after.benchmark = "memory";
  EXPECT_EQ(change_between(before, after), Change::slower);
  const ComparisonEntry shared = on_a_virtual_machine(before, after);
  EXPECT_EQ(std::tuple(shared.change, shared.too_noisy, shared.significant_loss), std::tuple(Change::same, true, 0));
  before.details["runs"] = after.details["runs"] = 6;
  EXPECT_EQ(on_a_virtual_machine(before, after).change, Change::slower) << "whole runs were the samples";
}

TEST(Compare, GivesFewFalseAlarmsWhenRunsDrift) {
  std::mt19937 random(1);  // A fixed seed keeps the test deterministic.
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
    if (change_between(run_at(100), run_at(100)) != Change::same) ++false_alarms;
    if (change_between(run_at(100), run_at(80)) == Change::slower) ++caught;
  }
  EXPECT_LT(false_alarms, 80);
  EXPECT_EQ(caught, 1000);
}

TEST(Compare, ALongerTimeIsSlower) {
  Result before = gemm_result("gpu0", {2e-6, 2e-6});
  Result after = gemm_result("gpu0", {4e-6, 4e-6});
  before.unit = after.unit = "s";
  EXPECT_EQ(change_between(before, after), Change::slower);
}

TEST(Compare, MatchesOnlyTheSameCaseAndKindOfDevice) {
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

TEST(Compare, AWrongResultCountsAsMissing) {
  Report after = report_with("b", {900});
  after.results[0].verified = false;
  const ComparisonRow row = compare({{"a", report_with("a", {100})}, {"b", after}}).rows.at(0);
  EXPECT_EQ(row.entries.size(), 1);
  EXPECT_EQ(row.missing.at(0).status, Status::failed);
}

TEST(Compare, FindsASlowGpuButNotNormalVariation) {
  EXPECT_THAT(compare({{"a", report_with("a", {100, 100, 100, 97})}}).outliers, testing::IsEmpty());
  const Comparison comparison = compare({{"a", report_with("a", {100, 101})}, {"b", report_with("b", {99, 75})}});
  ASSERT_EQ(comparison.outliers.size(), 1);
  EXPECT_EQ(comparison.outliers[0].machine + " " + comparison.outliers[0].device, "b gpu1");
}

Exit gate_status(const std::vector<NamedReport>& inputs) {
  constexpr double kMaxLoss = 0.05;
  Comparison comparison = compare(inputs);
  comparison.regressions = regressions_of(comparison, kMaxLoss);
  return regression_gate(comparison, kMaxLoss).status;
}

TEST(RegressionGate, PassesOnlyWhatItCouldCompare) {
  const NamedReport baseline{"a", report_with("a", {100})};
  Report incomplete = report_with("b", {100});
  incomplete.complete = false;
  EXPECT_EQ(gate_status({baseline, {"b", report_with("b", {99})}}), Exit::done);
  EXPECT_EQ(gate_status({baseline, {"b", report_with("b", {80})}}), Exit::fault);
  EXPECT_EQ(gate_status({baseline, {"b", incomplete}}), Exit::not_tested);
  EXPECT_EQ(gate_status({baseline}), Exit::not_tested);
}

}  // namespace
