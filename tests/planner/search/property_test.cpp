// Properties that must hold for any input, tested on seeded random inputs.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "planner/lists/spreadsheet.h"
#include "planner/views/views.h"
#include "reports/document/render.h"
#include "reports/model/report_json.h"
#include "reports/support/units.h"
#include "tests/planner/builds.h"

namespace {

using namespace planner;
using namespace reports;

class Property : public testing::TestWithParam<unsigned> {
 protected:
  int below(size_t count) { return static_cast<int>(random_() % count); }
  double between(double min, double max) { return std::uniform_real_distribution(min, max)(random_); }

  template <class List>
  auto one_of(const List& list) {
    return list[static_cast<size_t>(below(list.size()))];
  }

  std::string awkward_text() {
    std::string text = "a";
    for (int i = below(8); i > 0; --i) text += one_of(std::array{"\"", ",", ";", " ", "é", "漢", "\\", "'", "b"});
    return text + "z";
  }

  std::string any_part(Kind kind) {
    std::vector<std::string> names;
    for (const Part& part : catalog().parts) {
      if (part.kind == kind) names.push_back(part.name);
    }
    return compact_json({{"kind", name_of(kind)}, {"name", one_of(names)}});
  }

  static std::string with_count(const std::string& part, int count) {
    return fmt::format(R"({{"count": {}, {})", count, part.substr(1));
  }

 private:
  std::mt19937 random_{GetParam()};
};

TEST_P(Property, APrintedNumberReadsBack) {
  const double value = std::round(std::pow(10, between(-2, 12)) * 100) / 100;
  EXPECT_EQ(read_number(format_number(value, 2)), value);
  const int64_t bytes = (int64_t{1} + below(1023)) << (10 * below(4));
  EXPECT_EQ(parse_bytes(format_bytes(bytes), "test"), bytes);
  EXPECT_EQ(parse_amount(format_money(std::fmod(value, 1e6), us_dollar(), 2), "test").value,
            std::round(std::fmod(value, 1e6) * 100) / 100);
}

TEST_P(Property, AReportSurvivesBeingSaved) {
  Report report{.complete = below(2) == 0, .machine = {awkward_text()}};
  for (int i = below(6); i >= 0; --i) {
    const std::vector<double> samples{between(1, 1e15), between(1e-9, 1), between(1, 9)};
    report.results.push_back(
        {.benchmark = "gemm",
         .device = fmt::format("gpu{}", i),
         .params = {{awkward_text(), awkward_text()}, {"m", int64_t{below(1 << 30)}}, {"x", between(0, 1)}},
         .value = median(samples),
         .interval = median_interval(samples),
         .samples = samples});
  }
  const Report read = report_from_json(parse_json(pretty_json(report_to_json(report)), "test"), "test");
  EXPECT_EQ(report_to_json(read), report_to_json(report));
  EXPECT_EQ(read.results.back().samples, report.results.back().samples);
  EXPECT_EQ(read.results.back().params, report.results.back().params);
}

TEST_P(Property, WrittenCsvReadsBack) {
  Document document;
  const std::string kind = awkward_text();
  const std::string name = awkward_text();
  document.records = {{"kind", "name"}, {{kind, name}}};
  const Sheet sheet = read_sheet(render_csv(document), "test", {"kind", "name"});
  ASSERT_EQ(sheet.rows.size(), 1);
  EXPECT_EQ(std::pair(sheet.rows[0]["kind"], sheet.rows[0]["name"]), std::pair(kind, name));
}

TEST_P(Property, ASavedPlanEvaluatesAsBefore) {
  std::string parts = with_count(any_part(Kind::gpu), 1 + below(4));
  for (const Kind kind : {Kind::cpu, Kind::motherboard, Kind::ram, Kind::psu, Kind::computer_case})
    parts += "," + any_part(kind);
  const Plan plan = check(parts);
  const std::string saved = compact_json(parse_json(plan_json(plan, {}), "test")["build"]["parts"]);
  const Plan again = check(saved.substr(1, saved.size() - 2));
  EXPECT_EQ(problems_of(again), problems_of(plan));
  EXPECT_EQ(std::pair(again.power.wall, again.total_price), std::pair(plan.power.wall, plan.total_price));
  EXPECT_EQ(again.estimate.throughput(), plan.estimate.throughput());
}

TEST_P(Property, MoreCardsNeverNeedLess) {
  const std::string card = any_part(Kind::gpu);
  std::string rest = "," + any_part(Kind::cpu);
  if (below(2) != 0) rest += "," + any_part(Kind::psu);
  const OperatingConditions conditions = typical_conditions(one_of(std::array{"120v15a", "230v16a"}));
  Plan fewer = check(card + rest, conditions);
  for (int count = 2; count <= 8; ++count) {
    const Plan more = check(with_count(card, count) + rest, conditions);
    EXPECT_GT(more.power.load, fewer.power.load) << card;
    EXPECT_GT(more.power.wall, fewer.power.wall) << card;
    EXPECT_GE(more.power.psu, fewer.power.psu) << card;
    EXPECT_GE(more.power.overloads_circuit, fewer.power.overloads_circuit) << card;
    EXPECT_GE(more.ram.minimum_gb, fewer.ram.minimum_gb) << card;
    EXPECT_GE(more.ram.recommended_gb, fewer.ram.recommended_gb) << card;
    EXPECT_GE(more.cooling.risk, fewer.cooling.risk) << card;
    fewer = more;
  }
}

TEST_P(Property, CostlierElectricityDelaysTheBreakEven) {
  const std::string parts = fmt::format(
      R"({{"kind": "gpu", "name": "{}", "count": {}, "unit_price": {}}}, {{"kind": "psu", "watts": 1600, "unit_price": 200}})",
      one_of(std::array{"RTX 3090", "RTX 4090", "RTX 5090", "RTX A6000"}), 1 + below(2), 100 + below(400));
  const auto days_at = [&parts, utilization = between(0.7, 1)](double per_kwh) {
    OperatingConditions conditions = typical_conditions();
    conditions.utilization = utilization;
    conditions.per_kwh = per_kwh;
    return parse_json(plan_json(check(parts, conditions), {}), "test")["cost"]["break_even_days"];
  };
  // Both prices are low enough for buying to break even.
  const double cheap = between(0, 0.04);
  const Json sooner = days_at(cheap);
  const Json later = days_at(cheap + between(0.01, 0.04));
  ASSERT_TRUE(sooner.is_number() && later.is_number()) << parts;
  EXPECT_LT(sooner.get<double>(), later.get<double>()) << parts;
}

INSTANTIATE_TEST_SUITE_P(Seeds, Property, testing::Range(0U, 40U));

}  // namespace
