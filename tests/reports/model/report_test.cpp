#include <gmock/gmock.h>

#include "reports/diagnosis/diagnosis.h"
#include "reports/document/output.h"
#include "reports/model/report_json.h"
#include "reports/support/json.h"
#include "reports/views/report_view.h"
#include "tests/errors.h"
#include "tests/reports/samples.h"

namespace {

using namespace reports;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::vector<std::string> findings_of(const Report& report) {
  std::vector<std::string> found;
  for (const Finding& finding : diagnose(report)) found.push_back(name_of(finding.severity) + " " + finding.code);
  return found;
}

Report with_link(const PcieLink& link, double pinned_rate) {
  Report report = report_with("ws", {1.65e14});
  report.machine.gpus[0].pcie = link;
  report.results.push_back({.benchmark = "pcie",
                            .device = "gpu0",
                            .params = {{"direction", "h2d"}, {"host_memory", "pinned"}, {"bytes", 1 << 26}},
                            .value = pinned_rate});
  return report;
}

TEST(ReportJson, SurvivesARoundTrip) {
  const Json written = report_to_json(report_with("ws", {1e14, 2e14}));
  EXPECT_EQ(report_to_json(report_from_json(parse_json(pretty_json(written), "r"), "r")), written);
}

TEST(ReportJson, ErrorsNameTheKey) {
  const auto error_with = [](const char* pointer, const Json& value) {
    Json json = report_to_json(report_with("ws", {1.65e14}));
    json[Json::json_pointer(pointer)] = value;
    return input_error_of([&] { report_from_json(json, "r.json"); });
  };
  EXPECT_THAT(error_with("/results/0/value", "fast"), HasSubstr("r.json: results[0].value must be a number"));
  EXPECT_THAT(error_with("/results/0/value", -1), HasSubstr("results[0].value must be above zero"));
  EXPECT_THAT(error_with("/results/0/status", "fine"), HasSubstr("one of ok, skipped"));
  EXPECT_THAT(error_with("/machine/gpus/1", {{"id", "gpu0"}}), HasSubstr("'gpu0' twice"));
  EXPECT_THAT(error_with("/schema", "gpubench/2"), AllOf(HasSubstr("gpubench/2"), HasSubstr("newer")));
  EXPECT_THAT(error_with("/schema", "gpuplan/1"), HasSubstr("where 'gpubench/1' is expected"));
  EXPECT_EQ(error_with("/results/0/new_key", {1, 2}), "no error");
}

TEST(Diagnosis, ANarrowLinkIsAFaultOnlyInAWiderSlot) {
  EXPECT_THAT(findings_of(with_link({4, 16, 4, 16, 16}, 25e9)), IsEmpty());
  EXPECT_THAT(findings_of(with_link({4, 4, 4, 16, 16}, 6.4e9)), ElementsAre("warning pcie_narrow"));
  EXPECT_THAT(findings_of(with_link({4, 8, 4, 16, 8}, 13e9)), ElementsAre("note pcie_narrow"));
  EXPECT_THAT(findings_of(with_link({4, 8, 4, 8, 16}, 13e9)), IsEmpty()) << "an x8 card";
}

TEST(Diagnosis, CopiesAreSlowBelow55PercentOfTheLink) {
  EXPECT_THAT(findings_of(with_link({4, 16, 4, 16, 16}, 0.60 * 31.508e9)), IsEmpty());
  EXPECT_THAT(findings_of(with_link({4, 16, 4, 16, 16}, 0.54 * 31.508e9)), ElementsAre("warning pcie_slow"));
}

TEST(Diagnosis, ALinkThatStaysAtALowGenerationIsSlow) {
  EXPECT_THAT(findings_of(with_link({1, 16, 4, 16, 16}, 3.3e9)), ElementsAre("warning pcie_slow"));
}

TEST(Diagnosis, ACrashInCuFileIsNoFaultOfTheCard) {
  Report report = report_with("ws", {1.65e14});
  report.results.push_back(
      {.benchmark = "load", .device = "gpu0", .params = {{"method", "cufile"}}, .status = Status::crashed});
  EXPECT_THAT(findings_of(report), ElementsAre("warning cufile_failed"));
}

TEST(Diagnosis, IntegratedPartsGetNoPcieVerdict) {
  Report report = with_link({1, 1, 5, 16, 16}, 1e6);
  report.machine.gpus[0].integrated = true;
  EXPECT_THAT(findings_of(report), IsEmpty());
}

TEST(Diagnosis, ThePowerBrakeIsAFaultAndThePowerCapIsNot) {
  Report report = report_with("ws", {1.65e14});
  report.results[0].telemetry = Telemetry{.throttle_reasons = {{"power_cap"}}};
  EXPECT_THAT(findings_of(report), IsEmpty());
  report.results[0].telemetry = Telemetry{.throttle_reasons = std::vector<std::string>{"sw_thermal", "power_brake"}};
  EXPECT_THAT(findings_of(report), ElementsAre("error power_brake", "warning thermal_throttle"));
}

TEST(Views, KeepUsersTextAsText) {
  const Document document = report_view(report_with("=1+1 <b>|*x*\x1b[2J\n# y", {1e14}));
  EXPECT_THAT(render(document, Format::text), AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\n# y"))));
  EXPECT_THAT(render(document, Format::markdown), HasSubstr(R"(&lt;b&gt;\|\*x\*)"));
  EXPECT_THAT(render(document, Format::html), AllOf(HasSubstr("&lt;b&gt;"), Not(HasSubstr("<b>"))));
  EXPECT_THAT(render(document, Format::csv), HasSubstr("\n'=1+1"));
}

TEST(Views, AllSaySoWhenAReportIsSimulated) {
  Report report = report_with("ws", {1.65e14});
  report.simulated = true;
  const Document document = report_view(report);
  for (const Format format : {Format::text, Format::markdown, Format::html})
    EXPECT_THAT(render(document, format), HasSubstr("SIMULATED"));
  EXPECT_THAT(render(document, Format::csv), AllOf(HasSubstr("machine,simulated"), HasSubstr("\nws,true")));
}

TEST(Views, ShowTheGpuToCpuRatio) {
  Report report = report_with("ws", {1});
  report.results = {gemm_result("gpu0", {5e13}, "fp32"), gemm_result("cpu", {2e11}, "fp32")};
  EXPECT_THAT(render(summary_view(report), Format::text), HasSubstr("GEMM fp32 250x"));
}

}  // namespace
