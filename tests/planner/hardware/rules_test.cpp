#include <gmock/gmock.h>

#include "planner/catalog/dates.h"
#include "reports/support/text.h"
#include "tests/planner/builds.h"

namespace {

using namespace planner;
using reports::Json;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Every rule passes on this build. Each case changes it in one place.
const Json& valid_build() {
  static const Json parts = Json::parse(R"({
    "gpu": {"name": "Gigabyte RTX 3090 Turbo", "count": 2},
    "cpu": {"name": "Ryzen 9 7900X"},
    "motherboard": {"name": "ProArt X870E"},
    "ram": {"name": "64 GB DDR5 kit"},
    "psu": {"name": "PG-1300G"},
    "cooler": {"name": "Peerless Assassin"},
    "case": {"name": "Corsair 4000D Airflow"}})");
  return parts;
}

Plan check_with(const std::string& patch, const OperatingConditions& conditions = typical_conditions()) {
  Json parts = valid_build();
  parts.merge_patch(Json::parse(patch));
  std::vector<std::string> entries;
  for (const auto& item : parts.items()) {
    item.value()["kind"] = item.key();
    entries.push_back(item.value().dump());
  }
  return check(reports::join(entries), conditions);
}

RuleStatus status_of(const Plan& plan, const std::string& rule) {
  return std::ranges::find(plan.rules, rule, &RuleAnswer::rule)->status;
}

TEST(Rules, AllPassOnAValidBuild) {
  for (const RuleAnswer& rule : check_with("{}").rules) EXPECT_EQ(rule.status, RuleStatus::pass) << rule.rule;
}

TEST(Rules, EachMistakeRaisesItsOwnFindingAndNoOther) {
  const std::vector<std::pair<const char*, const char*>> mistakes{
      {R"({"psu": {"watts": 1000, "atx": 3}})", "error psu_undersized"},
      {R"({"psu": {"watts": 1100}})", "warning psu_undersized"},
      {R"({"psu": {"name": "PX-2200"}})", "error psu_undersized"},
      {R"({"psu": {"watts": 1000, "atx": 2}, "gpu": {"power_cap_w": 250}})", "warning psu_transient"},
      {R"({"psu": {"plugs_8pin": 3}})", "error psu_connectors"},
      {R"({"psu": {"plugs_eps": 1}})", "error psu_connectors"},
      {R"({"psu": {"length_mm": 230}})", "error psu_too_long"},
      {R"({"psu": {"count": 2}})", "error psu_bays_insufficient"},
      {R"({"psu": {"efficiency": 0.7}})", "error circuit_overload"},
      {R"({"cpu": {"name": "Core Ultra 7 265K"}})", "error socket_mismatch"},
      {R"({"cpu": {"name": "Core i9-14900K", "watts": 253}})", "error socket_mismatch"},
      {R"({"cpu": {"count": 2, "watts": 100}})", "error socket_mismatch"},
      {R"({"ram": {"name": "2x32GB DDR5 SODIMM"}})", "error ram_type_mismatch"},
      {R"({"psu": {"name": "Corsair RM1000x", "atx": 3}})", "error psu_undersized"},
      {R"({"gpu": {"power_cap_w": 100}})", "warning power_cap_too_low"},
      {R"({"cooler": {"name": "Liquid Freezer III 420"}})", "error radiator_room"},
      {R"({"cpu": {"cores": 3}})", "warning cpu_cores"},
      {R"({"ram": {"name": "64 GB DDR4 kit"}})", "error ram_type_mismatch"},
      {R"({"ram": {"name": "2x32GB DDR5 RDIMM"}})", "error ram_type_mismatch"},
      {R"({"ram": {"name": "16 GB DDR5 kit"}})", "error ram_too_small"},
      {R"({"ram": {"name": "32 GB DDR5 kit", "count": 3}})", "error ram_slots_insufficient"},
      {R"({"ram": {"name": "96 GB DDR5 kit", "count": 2}})", "error ram_too_large"},
      {R"({"gpu": {"length_mm": 361}})", "error gpu_too_long"},
      {R"({"gpu": {"slots": 4}, "case": {"slots": 10}})", "warning pcie_lanes"},
      {R"({"case": {"slots": 5}})", "error slots_insufficient"},
      {R"({"gpu": {"cooler": "passive"}})", "error cooling_risk"},
      {R"({"gpu": {"cooler": "water", "radiator_mm": 240}})", "error radiator_room"},
      {R"({"gpu": {"gb": 3}})", "error vram_insufficient"},
      {R"({"motherboard": {"form_factor": "SSI EEB"}})", "error form_factor_mismatch"},
      {R"({"cooler": {"height_mm": 175}})", "error cooler_too_tall"},
      {R"({"cooler": {"name": "NH-U14S TR5-SP6"}})", "error socket_mismatch"}};
  for (const auto& [patch, problem] : mistakes) {
    const Plan plan = check_with(patch);
    EXPECT_THAT(problems_of(plan), ElementsAre(problem)) << patch;
    for (const reports::Finding& finding : plan.findings) EXPECT_NE(finding.remedy, "") << finding.code;
  }
}

TEST(Rules, AMissingPartOrSpecIsUnknownAndNoError) {
  const Plan no_case = check_with(R"({"case": null})");
  EXPECT_EQ(status_of(no_case, "card length"), RuleStatus::unknown);
  EXPECT_THAT(problems_of(no_case), IsEmpty());
  const Plan plain_psu = check_with(R"({"psu": {"name": "1000W Gold"}, "gpu": {"power_cap_w": 250}})");
  EXPECT_EQ(status_of(plain_psu, "PSU size"), RuleStatus::pass);
  EXPECT_EQ(status_of(plain_psu, "PCIe power plugs"), RuleStatus::unknown);
  EXPECT_EQ(status_of(plain_psu, "power spikes"), RuleStatus::unknown) << "it depends on the ATX generation";
}

TEST(Rules, APsuIsRatedAtTheMainsVoltage) {
  EXPECT_EQ(check_with(R"({"psu": {"name": "HX1500i"}})", typical_conditions("100v20a")).power.psu, 1200);
  EXPECT_EQ(check_with(R"({"psu": {"name": "HX1500i"}})").power.psu, 1500);
  EXPECT_THAT(problems_of(check_with(R"({"psu": {"name": "PX-2200"}})", typical_conditions("230v16a"))), IsEmpty());
}

TEST(Rules, EfficiencyFollowsTheTierAndTheLoad) {
  EXPECT_DOUBLE_EQ(tier_efficiency(PsuTier::gold, {120, 15}, 0.5), 0.90);
  EXPECT_DOUBLE_EQ(tier_efficiency(PsuTier::gold, {120, 15}, 0.75), 0.885);
  EXPECT_DOUBLE_EQ(tier_efficiency(PsuTier::titanium, {230, 16}, 1), 0.94);
}

TEST(Rules, A16PinCableTakesTwoOutputsAndTheBoardTakesItsOwn) {
  const auto on = [](const char* board) {
    return problems_of(
        check(fmt::format(
                  R"({{"kind": "gpu", "name": "RTX PRO 6000 Max-Q", "count": 4}}, {{"kind": "psu", "name": "PX-2200"}},
                                            {{"kind": "motherboard", "name": "{}"}})",
                  board),
              typical_conditions("230v16a")));
  };
  EXPECT_THAT(on("W790E-SAGE"), IsEmpty());
  EXPECT_THAT(on("WRX90E-SAGE"), ElementsAre("error psu_connectors"));
}

TEST(Rules, ASecondCircuitHelpsOnlyWithASecondPsu) {
  const auto with_psus = [](int count) {
    return problems_of(check(
        fmt::format(
            R"({{"kind": "gpu", "watts": 400, "count": 4, "cooler": "water"}}, {{"kind": "psu", "watts": 2000, "count": {}}})",
            count),
        typical_conditions("2x120v15a")));
  };
  EXPECT_THAT(with_psus(1), ElementsAre("error circuit_overload"));
  EXPECT_THAT(with_psus(2), IsEmpty());
}

TEST(Rules, EachCircuitCarriesItsOwnPsusWholeCards) {
  // 2,440 W at the wall is within the two circuits together, but one of them gets two of the three cards.
  const Plan plan = check(
      R"({"kind": "gpu", "watts": 700, "count": 3, "cooler": "water"}, {"kind": "psu", "watts": 2000, "count": 2, "efficiency": 0.9})",
      typical_conditions("2x120v15a"));
  EXPECT_THAT(problems_of(plan), ElementsAre("error circuit_overload"));
  EXPECT_EQ(plan.gpu_power_cap_w, 648);
}

TEST(Rules, ACardWithAnEpsSocketTakesTwo8PinPlugsInstead) {
  EXPECT_THAT(problems_of(check_with(R"({"gpu": {"name": "A6000"}, "psu": {"plugs_8pin": 4}})")), IsEmpty());
  EXPECT_THAT(problems_of(check_with(R"({"gpu": {"name": "A6000"}, "psu": {"plugs_8pin": 3}})")),
              ElementsAre("error psu_connectors"));
}

TEST(Rules, AWrx90BoardRunsOnlyProCpus) {
  const auto with = [](const char* cpu) {
    return problems_of(check(
        fmt::format(R"({{"kind": "cpu", "name": "{}"}}, {{"kind": "motherboard", "name": "WRX90E-SAGE"}})", cpu)));
  };
  EXPECT_THAT(with("7960X"), ElementsAre("error socket_mismatch"));
  EXPECT_THAT(with("9955WX"), IsEmpty());
}

TEST(Layout, FourThreeSlotCardsDoNotFitSideBySide) {
  const auto on = [](const char* board, double slots) {
    return check(fmt::format(
        R"({{"kind": "gpu", "watts": 100, "slots": {}, "count": 4, "cooler": "blower"}}, {{"kind": "motherboard", "name": "{}"}})",
        slots, board));
  };
  EXPECT_THAT(problems_of(on("ROMED8-2T", 2.1)), ElementsAre("error slots_insufficient"));
  EXPECT_THAT(problems_of(on("TRX50 AI TOP", 3)), ElementsAre("error slots_insufficient")) << "whatever the spacing";
  EXPECT_EQ(status_of(on("TRX50 AI TOP", 2), "card slots"), RuleStatus::unknown);
  const Plan fitting = on("ROMED8-2T", 2);
  EXPECT_THAT(problems_of(fitting), IsEmpty());
  ASSERT_EQ(fitting.slot_diagram.size(), 8);
  EXPECT_THAT(fitting.slot_diagram[6], HasSubstr("card 4"));
}

TEST(Layout, TriesEachOrderOfMixedCards) {
  // The thick card fits only on top.
  const Plan plan = check(
      R"({"kind": "gpu", "watts": 100, "slots": 1, "cooler": "blower"}, {"kind": "gpu", "watts": 100, "slots": 3, "cooler": "blower"},
      {"kind": "motherboard", "pcie_slots": [{"position": 1, "lanes": 8}, {"position": 4, "lanes": 8}]}, {"kind": "case", "slots": 4})");
  EXPECT_EQ(status_of(plan, "card slots"), RuleStatus::pass);
}

TEST(Cooling, AWarmRoomRaisesTheRiskAndTheOptionsHavePrices) {
  OperatingConditions warm = typical_conditions();
  warm.room_c = 32;
  EXPECT_EQ(check(R"({"kind": "gpu", "name": "3090"})", warm).cooling.risk, CoolingRisk::medium);
  const Plan stacked = check(R"({"kind": "gpu", "name": "3090", "count": 3})");
  ASSERT_EQ(stacked.cooling_options.size(), 4);
  for (const CoolingOption& option : stacked.cooling_options) EXPECT_TRUE(option.price) << option.name;
}

TEST(Advice, PointsOutOverspending) {
  const auto notes = [](const std::string& patch) {
    return overspending(BuildHardware(check_with(patch).build)).size();
  };
  EXPECT_EQ(notes("{}"), 0);
  EXPECT_EQ(notes(R"({"ram": {"speed_mts": 8000}})"), 1);
  EXPECT_EQ(notes(R"({"cpu": {"name": "9995WX"}})"), 2) << "cores and lanes";
  EXPECT_EQ(notes(R"({"case": {"name": "Define 7 XL"}})"), 1);
}

TEST(Advice, RamDependsOnTheUseCase) {
  const auto advised = [](int cards, std::optional<UseCase> use) {
    OperatingConditions conditions = typical_conditions();
    conditions.use = use;
    return check(fmt::format(R"({{"kind": "gpu", "name": "3090", "count": {}}})", cards), conditions)
        .ram.recommended_gb;
  };
  EXPECT_EQ(advised(1, std::nullopt), 32);
  EXPECT_EQ(advised(1, UseCase::kaggle), 64);
  EXPECT_EQ(advised(2, UseCase::research), 48);
  EXPECT_EQ(advised(5, UseCase::research), 128);
  EXPECT_EQ(advised(4, UseCase::prototyping), 32);
}

TEST(Advice, OldPricesAreStale) {
  const Build build = check(R"({"kind": "gpu", "name": "3090", "unit_price": 700, "price_date": "2026-01-01"})").build;
  EXPECT_THAT(price_findings(build, parse_date("2026-06-30", "")), IsEmpty());
  EXPECT_THAT(price_findings(build, parse_date("2026-07-01", "")),
              Contains(testing::Field(&reports::Finding::code, "price_stale")));
}

}  // namespace
