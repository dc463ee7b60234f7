#include <gmock/gmock.h>

#include "reports/document/output.h"
#include "reports/views/report_view.h"
#include "tests/reports/samples.h"

namespace {

using namespace reports;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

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
