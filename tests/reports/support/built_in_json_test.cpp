#include "reports/support/built_in_json.h"

#include <gtest/gtest.h>

#include "reports/support/data_files.h"
#include "reports/support/json.h"

namespace reports {
namespace {

TEST(BuiltInJson, EveryDataFileReadsAsAUsersCopyWould) {
  ASSERT_GT(embedded_files().size(), 10U);
  for (const auto& [name, text] : embedded_files())
    EXPECT_EQ(compact_json(parse_built_in_json(text)), compact_json(parse_json(text, "copy"))) << name;
}

TEST(BuiltInJson, KeepsTheOrderAndTheKindsOfValues) {
  const std::string text = R"({"z":[],"a":{"b":[null,true,-1,5000000000,-5000000000,0.1,"é"]},"c":{}})";
  EXPECT_EQ(compact_json(parse_built_in_json(text)), compact_json(parse_json(text, "text")));
  EXPECT_THROW(parse_built_in_json("[1,"), std::logic_error);
}

}  // namespace
}  // namespace reports
