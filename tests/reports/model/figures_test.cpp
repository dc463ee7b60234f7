#include "reports/model/figures.h"

#include <gmock/gmock.h>

#include <set>

#include "reports/diagnosis/diagnosis.h"
#include "reports/support/units.h"
#include "tests/reports/samples.h"

namespace reports {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;

Result on_gpu0(const std::string& benchmark, const Params& params, double value) {
  return {.benchmark = benchmark,
          .device = "gpu0",
          .params = params,
          .verified = true,
          .unit = metric_named(benchmark).unit,
          .value = value};
}

Result memory(const char* kernel, double rate, int64_t bytes = 512 * kMiB) {
  return on_gpu0("memory", {{"kernel", kernel}, {"bytes", bytes}}, rate);
}

Result gemm(const char* dtype, int64_t side, double rate) {
  return on_gpu0("gemm", {{"dtype", dtype}, {"m", side}, {"n", side}, {"k", side}}, rate);
}

Result pinned_copy(const char* direction, int64_t bytes, double rate) {
  return on_gpu0("pcie", {{"direction", direction}, {"host_memory", "pinned"}, {"bytes", bytes}}, rate);
}

/// An RTX 4090, whose L2 cache has 72 MiB.
class Figures : public testing::Test {
 protected:
  Card card_with(const std::vector<Result>& results) {
    report.results = results;
    return cards_of(report).front();
  }

  Report report = report_with("a", {1.6e14});
};

TEST_F(Figures, MemoryBandwidthIsTriadPastTheCache) {
  const Result cached = memory("triad", 4e12, 64 * kMiB);
  EXPECT_EQ(value_of(memory_bandwidth(card_with({memory("read", 9.6e11), memory("triad", 9.2e11), cached}))), 9.2e11);
  EXPECT_EQ(value_of(memory_bandwidth(card_with({memory("read", 9.6e11), memory("copy", 9e11), cached}))), 9e11);
  EXPECT_EQ(value_of(memory_bandwidth(card_with({memory("write", 8e11)}))), 8e11);
  EXPECT_EQ(memory_bandwidth(card_with({cached})), nullptr);
}

TEST_F(Figures, OneSlowKernelStillFailsTheCardUnderItsOwnName) {
  card_with({memory("triad", 9.2e11), memory("write", 3e11)});
  EXPECT_THAT(diagnose(report), Contains(Field(&Finding::message, HasSubstr("300 GB/s in memory write"))));
}

TEST_F(Figures, AGemmMustFillTheCard) {
  const Card card = card_with({gemm("fp16", 256, 2e12), gemm("fp32", 2048, 4e13), gemm("fp64", 2048, 1e12)});
  EXPECT_EQ(half_precision_throughput(card), std::nullopt);
  EXPECT_EQ(peak_gemm(card, "fp32"), nullptr);
  EXPECT_EQ(value_of(peak_gemm(card, "fp64")), 1e12);
}

TEST_F(Figures, WorkGetsTheSettledRateAndNotTheBurst) {
  Result settled = gemm("fp16", 8192, 1.7e14);
  settled.details = {{"sustained", 1.5e14}, {"settled", true}};
  Result falling = gemm("fp16", 4096, 1.8e14);
  falling.details = {{"sustained", 1.6e14}, {"settled", false}};
  const Card card = card_with({settled, falling, gemm("bf16", 8192, 1.9e14)});
  EXPECT_EQ(value_of(peak_gemm(card, "fp16")), 1.8e14);
  EXPECT_EQ(half_precision_throughput(card), 1.5e14);
  EXPECT_EQ(gemm_throughput(card, "bf16"), 1.9e14);
}

TEST_F(Figures, ACopyIsLargeAndAloneOnTheLink) {
  Result together = pinned_copy("h2d", 64 * kMiB, 2.7e10);
  together.params["cards"] = 2;
  const Card card = card_with({pinned_copy("h2d", kMiB, 2.6e10), pinned_copy("h2d", 64 * kMiB, 2.5e10),
                               pinned_copy("d2h", 64 * kMiB, 2.4e10), together});
  EXPECT_EQ(value_of(host_to_gpu_copy(card)), 2.5e10);
  EXPECT_EQ(value_of(slower_direction_copy(card)), 2.4e10);
  EXPECT_EQ(value_of(all_cards_copy(card)), 2.7e10);
}

TEST(Metrics, EachNameAndKindStandsOnce) {
  std::set<std::string> names;
  std::set<MetricKind> kinds;
  for (const Metric& metric : metrics()) {
    EXPECT_TRUE(names.insert(metric.name).second) << metric.name;
    EXPECT_TRUE(metric.kind == MetricKind::other || kinds.insert(metric.kind).second) << metric.name;
  }
}

}  // namespace
}  // namespace reports
