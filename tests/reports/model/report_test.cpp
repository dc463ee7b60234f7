#include <gmock/gmock.h>

#include "reports/model/report_json.h"
#include "reports/support/json.h"
#include "tests/errors.h"
#include "tests/reports/samples.h"

namespace {

using namespace reports;
using testing::AllOf;
using testing::HasSubstr;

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

}  // namespace
