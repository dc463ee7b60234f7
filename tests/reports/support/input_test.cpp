#include <gmock/gmock.h>

#include "reports/gpu/expected_rates.h"
#include "reports/gpu/gpu_specs.h"
#include "reports/support/encoding.h"
#include "reports/support/json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"
#include "tests/errors.h"

namespace {

using namespace reports;
using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;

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

TEST(Pcie, LimitsAreTheWorkedValues) {
  const auto gigabytes = [](int gen, int width) { return pcie_limit(gen, width).value_or(0) / 1e9; };
  EXPECT_NEAR(gigabytes(3, 16), 15.754, 5e-4);
  EXPECT_NEAR(gigabytes(3, 8), 7.877, 5e-4);
  EXPECT_NEAR(gigabytes(3, 4), 3.938, 5e-4);
  EXPECT_NEAR(gigabytes(4, 16), 31.508, 5e-4);
  EXPECT_NEAR(gigabytes(5, 16), 63.015, 5e-4);
  EXPECT_FALSE(pcie_limit(0, 16));
}

TEST(GpuNames, MatchLoosely) {
  for (const char* name : {"4090", "rtx4090", "RTX 4090", "NVIDIA GeForce RTX 4090"})
    EXPECT_EQ(require_gpu(name, "--gpu").name, "GeForce RTX 4090");
  EXPECT_EQ(require_gpu("3090", "--gpu").name, "GeForce RTX 3090");
  EXPECT_EQ(require_gpu("3090ti", "--gpu").name, "GeForce RTX 3090 Ti");
  EXPECT_EQ(require_gpu("rtx 3060", "--gpu").name, "GeForce RTX 3060 12 GB");
  EXPECT_EQ(require_gpu("a6000", "--gpu").name, "RTX A6000");
  EXPECT_EQ(require_gpu("RTX PRO 6000", "--gpu").name, "RTX PRO 6000 Blackwell");
}

TEST(GpuNames, EveryCatalogNameFindsItself) {
  for (const GpuSpec& spec : gpu_specs()) EXPECT_EQ(identify_gpu(spec.name), &spec) << spec.name;
}

TEST(GpuNames, AmbiguousAndUnknownOnesListCandidates) {
  EXPECT_THAT(input_error_of([] { require_gpu("a100", "--gpu"); }),
              AllOf(HasSubstr("ambiguous"), HasSubstr("A100 PCIe 40 GB"), HasSubstr("A100 SXM4 80 GB")));
  EXPECT_THAT(input_error_of([] { require_gpu("rtx 4099", "--gpu"); }), HasSubstr("GeForce RTX 4090"));
}

TEST(GpuNames, DriversNamesAreIdentifiedWithoutGuessing) {
  EXPECT_EQ(identify_gpu("NVIDIA H100 80GB HBM3"), &require_gpu("H100 SXM5", ""));
  EXPECT_EQ(identify_gpu("NVIDIA A100-SXM4-40GB"), &require_gpu("A100 SXM4 40 GB", ""));
  EXPECT_EQ(identify_gpu("NVIDIA GeForce RTX 4090 Laptop GPU"), nullptr);
  EXPECT_EQ(identify_gpu("NVIDIA GeForce RTX 4090 D"), nullptr);
}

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
