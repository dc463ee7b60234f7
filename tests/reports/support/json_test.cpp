#include "reports/support/json.h"

#include <gmock/gmock.h>

#include "tests/errors.h"

namespace {

using namespace reports;
using testing::AllOf;
using testing::HasSubstr;

TEST(Json, ErrorsNameTheFileAndTheCause) {
  const auto error = [](const std::string& text) { return input_error_of([&] { parse_json(text, "a.json"); }); };
  EXPECT_THAT(error(" \n"), HasSubstr("a.json: the file is empty"));
  EXPECT_THAT(error("{\"a\": [1,"), HasSubstr("cut short"));
  EXPECT_THAT(error("{\n\"a\": oops}"), AllOf(HasSubstr("line 2"), HasSubstr("oops")));
  EXPECT_THAT(error("[\n1,\n]"), AllOf(HasSubstr("line 2"), HasSubstr("Remove the comma")));
  EXPECT_THAT(error("[1e999]"), HasSubstr("too large"));
  EXPECT_THAT(error(std::string(100000, '[')), HasSubstr("limit of 64 levels"));
}

}  // namespace
