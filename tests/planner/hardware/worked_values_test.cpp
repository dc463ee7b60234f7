// Worked examples, which the general code must reproduce.

#include <gmock/gmock.h>

#include "reports/gpu/expected_rates.h"
#include "reports/support/units.h"
#include "tests/planner/builds.h"

namespace {

using namespace planner;
using testing::Contains;

const std::string kFourBy250 =
    R"({"kind": "gpu", "watts": 250, "count": 4, "cooler": "blower"}, {"kind": "cpu", "watts": 150})";

TEST(WorkedValues, PsuSize) {
  const Power power = check(kFourBy250).power;
  EXPECT_EQ(power.load, 1250);
  EXPECT_EQ(power.load_with_margin, 1375);
  EXPECT_EQ(power.psu, 1400);
}

TEST(WorkedValues, DrawAtTheWallAndTheCircuit) {
  EXPECT_NEAR(check(kFourBy250 + R"(, {"kind": "psu", "watts": 1600, "efficiency": 0.9})").power.wall, 1388.9, 0.05);
  const Plan wasteful = check(kFourBy250 + R"(, {"kind": "psu", "watts": 1600, "efficiency": 0.8})");
  EXPECT_NEAR(wasteful.power.wall, 1562.5, 1e-9);
  EXPECT_EQ(wasteful.circuit_limit_w, 1440);
  EXPECT_THAT(problems_of(wasteful), Contains("error circuit_overload"));
}

TEST(WorkedValues, PowerCap) {
  const Plan plan = check(
      R"({"kind": "gpu", "name": "3090", "count": 4}, {"kind": "cpu", "watts": 180}, {"kind": "psu", "watts": 1600, "efficiency": 0.92})");
  EXPECT_EQ(plan.gpu_power_cap_w, 261);
  EXPECT_EQ(plan.power.load, 1680) << "the cap is suggested, not applied";
  EXPECT_THAT(plan.findings,
              Contains(testing::Field(&reports::Finding::remedy, testing::HasSubstr("nvidia-smi -pl 261"))));
}

TEST(WorkedValues, Energy) {
  for (const auto& [watts, kwh, cost, extra] :
       {std::tuple(1000, 336, 67.20, 16.80), std::tuple(1500, 504, 100.80, 25.20)}) {
    const auto owning = [dc = watts](double efficiency) {
      OperatingConditions always_on = typical_conditions();
      always_on.utilization = 1;
      always_on.per_kwh = 0.20;
      return check(fmt::format(R"({{"kind": "gpu", "watts": {}}}, {{"kind": "psu", "watts": 2000, "efficiency": {}}})",
                               dc - 100, efficiency),
                   always_on)
          .cost.ownership;
    };
    EXPECT_NEAR(owning(1).kwh_per_day() * 14, kwh, 1e-9);
    EXPECT_NEAR(owning(1).energy_per_day() * 14, cost, 1e-9);
    EXPECT_NEAR(owning(0.8).energy_per_day() * 14, cost + extra, 1e-9);
  }
}

TEST(WorkedValues, BreakEven) {
  for (const auto& [per_day, days] : {std::pair(25.0, 29.6), std::pair(50.0, 14.8), std::pair(100.0, 7.4)}) {
    EXPECT_NEAR(break_even({.price = 740}, {per_day / 24}).days.value_or(0), days, 1e-9);
  }
  const Ownership owning{.price = 2200, .watts = 450, .utilization = 0.15, .per_kwh = 0.12, .years = 3};
  EXPECT_NEAR(break_even(owning, {2.14}).days.value_or(0), 292.96, 0.005);
  EXPECT_NEAR(owning.kwh_per_day() * kDaysPerYear, 591.3, 1e-9);
  EXPECT_TRUE(break_even(owning, {2.14}).buy);
  EXPECT_FALSE(break_even(owning, {0.3}).buy) << "it pays off, but not in three years";
  EXPECT_FALSE(break_even(owning, {0.054}).days) << "the rent equals the electricity";
  EXPECT_FALSE(break_even(owning, {0.01}).days);
}

TEST(WorkedValues, CoresAndRam) {
  const std::string cards = R"({"kind": "gpu", "name": "3090", "count": 4})";
  OperatingConditions prepared = typical_conditions();
  prepared.workload.preprocessing = false;
  EXPECT_EQ(check(cards).cores_needed, 8);
  EXPECT_EQ(check(cards, prepared).cores_needed, 4);
  EXPECT_EQ(check(cards).ram.minimum_gb, 24);
  EXPECT_EQ(check(cards).ram.recommended_gb, 96);
  EXPECT_THAT(problems_of(check(cards + R"(, {"kind": "cpu", "lanes": 31})")), Contains("warning pcie_lanes"));
  EXPECT_THAT(problems_of(check(cards + R"(, {"kind": "cpu", "lanes": 32})")),
              testing::Not(Contains("warning pcie_lanes")));
}

TEST(WorkedValues, Cooling) {
  const auto cooling = [](int count, const char* cooler, int gap = 0) {
    const Cooling found =
        check(fmt::format(R"({{"kind": "gpu", "name": "3090", "count": {}, "cooler": "{}"}})", count, cooler),
              typical_conditions(), gap)
            .cooling;
    return std::tuple(found.risk, found.min_slowdown, found.max_slowdown);
  };
  EXPECT_EQ(cooling(3, "open-air"), std::tuple(CoolingRisk::high, 0.1, 0.3));
  EXPECT_EQ(cooling(4, "open-air"), std::tuple(CoolingRisk::high, 0.1, 0.3));
  EXPECT_EQ(cooling(4, "blower"), std::tuple(CoolingRisk::medium, 0, 0.15));
  EXPECT_EQ(cooling(1, "open-air"), std::tuple(CoolingRisk::low, 0, 0));
  EXPECT_EQ(cooling(2, "open-air", 1), std::tuple(CoolingRisk::low, 0, 0));
  EXPECT_EQ(cooling(4, "water"), std::tuple(CoolingRisk::low, 0, 0));
}

Workload batch_of_32() {
  Workload workload = typical_workload(resnet("resnet50", {3, 4, 6, 3}, 225), Task::train);
  workload.batch = 32;
  workload.item_bytes = 225 * 225 * 3 * 4;
  return workload;
}

TEST(WorkedValues, BatchOverPcie) {
  const InputDemand demand = input_demand_of(batch_of_32(), 1);
  EXPECT_EQ(demand.copy_bytes, 19440000);
  for (const auto& [lanes, ms] : {std::pair(16, 1.234), std::pair(8, 2.468), std::pair(4, 4.936)})
    EXPECT_NEAR(input_times_of(demand, {}, reports::pcie_limit(3, lanes).value()).copy * 1e3, ms, 0.0005);
}

TEST(WorkedValues, Lanes) {
  // The step of 216 ms includes its 9 ms of copying.
  const auto step = [](double copy, bool prefetch) { return 0.207 + InputTimes{.copy = copy}.wait(0.207, prefetch); };
  EXPECT_NEAR(1 - step(0.002, false) / step(0.009, false), 0.032, 0.0005);
  EXPECT_EQ(step(0.002, true), step(0.009, true));
}

TEST(WorkedValues, Disk) {
  const InputTimes input_times = input_times_of(input_demand_of(batch_of_32(), 1), {.disk_rate = 100e6}, INFINITY);
  EXPECT_NEAR(input_times.disk, 0.1944, 1e-12);
  EXPECT_NEAR(0.2 + input_times.wait(0.2, false), 0.3944, 1e-12);
  EXPECT_EQ(input_times.wait(0.2, true), 0);
  EXPECT_NEAR(input_demand_of(batch_of_32(), 4).disk_bytes / 0.2, 388.8e6, 1);
}

TEST(WorkedValues, KvCache) {
  Workload workload = workload_of("llama-3-70b", Task::generate, 16);
  workload.context = 8192;
  EXPECT_EQ(kv_cache_bytes(workload, 1), 327680);
  EXPECT_EQ(footprint_of(workload, Parallelism::data, 1).kv_cache, 40.0 * reports::kGiB);
  EXPECT_EQ(footprint_of(workload, Parallelism::tensor, 4).kv_cache, 10.0 * reports::kGiB);
}

TEST(WorkedValues, AShardedRunNeedsMoreRamThanItsCardsHave) {
  OperatingConditions conditions = typical_conditions();
  conditions.workload = workload_of("llama-3-70b", Task::qlora);
  conditions.workload.offload = true;
  const Plan plan = check(R"({"kind": "gpu", "name": "3090", "count": 2}, {"kind": "ram", "gb": 128})", conditions);
  EXPECT_GT(plan.ram.minimum_gb, 128);
  EXPECT_THAT(problems_of(plan), Contains("error ram_too_small"));
}

}  // namespace
