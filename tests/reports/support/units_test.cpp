#include "reports/support/units.h"

#include <gmock/gmock.h>

#include "reports/support/decimal.h"
#include "reports/support/errors.h"
#include "tests/errors.h"

namespace {

using namespace reports;
using testing::AllOf;
using testing::HasSubstr;

TEST(Decimals, AcceptOnlyPlainFiniteNumbers) {
  EXPECT_EQ(read_decimal("-1.5e+3"), -1500);
  EXPECT_EQ(read_decimal(".5"), 0.5);
  EXPECT_EQ(read_decimal("0e-999"), 0);
  EXPECT_EQ(read_decimal("1e-310"), 1e-310) << "a subnormal value";
  for (const char* text : {"", " 1", "+1", "1 ", "1e", "-", ".", "0x10", "inf", "-inf", "nan", "1e999", "1e-999"})
    EXPECT_FALSE(read_decimal(text)) << text;
}

TEST(Decimals, APrefixEndsWhereTheNumberDoes) {
  const auto length_of = [](const char* text) { return read_decimal_prefix(text).value_or(DecimalPrefix{}).length; };
  EXPECT_EQ(length_of("12.5GB/s"), 4);
  EXPECT_EQ(length_of("4096-8192"), 4);
  EXPECT_EQ(length_of("3e+"), 1);
  EXPECT_EQ(length_of("0x10"), 1);
}

TEST(Numbers, AreReadAsPeopleWriteThem) {
  for (const char* text : {"1299.5", "1,299.50", "1.299,50", "1 299,5", "1'299.50", "1299,5", " 1299.5 ", "1.2995e3"})
    EXPECT_EQ(read_number(text), 1299.5) << text;
  EXPECT_EQ(read_number("1,299"), 1299);
  EXPECT_EQ(read_number("0,125"), 0.125);
  EXPECT_EQ(read_number("1.234.567"), 1234567);
  for (const char* text : {"", "nan", "inf", "1e999", "12abc", "1,2,3", "1 2", "0x10", "1..2"})
    EXPECT_FALSE(read_number(text)) << text;
}

TEST(Quantities, AreReadWithTheirUnits) {
  EXPECT_EQ(parse_bytes("20G", "--size"), 20 * kGiB);
  EXPECT_EQ(parse_bytes("20 GiB", "--size"), 20 * kGiB);
  EXPECT_EQ(parse_bytes("1.5 mb", "--size"), 1'500'000);
  EXPECT_EQ(parse_seconds("30m", "--timeout"), 1800);
  EXPECT_DOUBLE_EQ(parse_share("15%", "--utilization"), 0.15);
  EXPECT_THAT(input_error_of([] { parse_share("15", "--utilization"); }),
              AllOf(HasSubstr("--utilization"), HasSubstr("'15'"), HasSubstr("15%")));
  EXPECT_THROW(parse_bytes("-1G", "--size"), InputError);
  EXPECT_THROW(parse_seconds("0", "--timeout"), InputError);
}

TEST(Quantities, ArePrintedToThreeDigits) {
  EXPECT_EQ(format_quantity(1.66e14, "FLOP/s"), "166 TFLOP/s");
  EXPECT_EQ(format_quantity(999.7e9, "B/s"), "1.00 TB/s");
  EXPECT_EQ(format_quantity(2.412e-6, "s"), "2.41 us");
  EXPECT_EQ(format_number(1388.88, 1), "1,388.9");
  EXPECT_EQ(format_bytes(64 * kMiB), "64 MiB");
}

}  // namespace
