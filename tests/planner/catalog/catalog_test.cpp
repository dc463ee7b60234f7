#include <gmock/gmock.h>

#include <set>

#include "reports/support/data_files.h"
#include "tests/planner/builds.h"

namespace {

using namespace planner;
using reports::GpuSpec;
using reports::Json;
using testing::MatchesRegex;

constexpr const char* kDate = "20[0-9]{2}-[01][0-9]-[0-3][0-9]";

TEST(Catalog, IsLargeEnough) {
  const auto count = [](Kind kind) { return std::ranges::count(catalog().parts, kind, &Part::kind); };
  EXPECT_GE(count(Kind::gpu), 40);
  EXPECT_GE(count(Kind::cpu), 40);
  EXPECT_GE(count(Kind::motherboard), 15);
  EXPECT_GE(count(Kind::psu), 15);
  EXPECT_GE(reports::gpu_specs().size(), 80);
}

TEST(Catalog, EveryPartHasADatedSourcedPriceAndOnlyKnownKeys) {
  std::set<std::string> names;
  for (const Part& part : catalog().parts) {
    SCOPED_TRACE(part.name);
    EXPECT_TRUE(names.insert(part.name).second);
    EXPECT_NE(part.spec_source.value_or(""), "");
    for (const std::string& key : part.estimated) EXPECT_TRUE(part_to_json(part).contains(key)) << key;
    // Such a CPU is there only to be recognised.
    if (part.kind == Kind::cpu && !part.unit_price) continue;
    EXPECT_GT(part.unit_price, 0.0);
    EXPECT_THAT(part.price_date.value_or(""), MatchesRegex(kDate));
    EXPECT_NE(part.source.value_or(""), "");
    EXPECT_EQ(part.price_estimated, part.source.value_or("").starts_with("Estimate: "));
  }
  const Json file = reports::load_data_file("parts.json");
  for (const Json& part : file["parts"]) {
    for (const auto& spec : part.items()) EXPECT_TRUE(is_part_key(spec.key())) << spec.key();
  }
}

TEST(Catalog, EveryPartIsFoundByItsName) {
  for (const Part& part : catalog().parts) {
    const PartLookup found = catalog().find(part.kind, part.name, "test");
    ASSERT_TRUE(found.part) << found.problem;
    EXPECT_EQ(found.part->unit_price, part.unit_price) << part.name;
    EXPECT_FALSE(found.approximate) << part.name;
  }
}

bool catalog_has(Kind kind, const auto& matches) {
  return std::ranges::any_of(catalog().parts,
                             [&](const Part& part) { return part.kind == kind && part.unit_price && matches(part); });
}

auto parts_of(Kind kind) {
  std::vector<Part> parts = catalog().parts;
  std::erase_if(parts, [kind](const Part& part) { return part.kind != kind || !part.unit_price; });
  return parts;
}

TEST(Catalog, EveryGpuHasTheSpecsThatTheRulesNeed) {
  for (const Part& card : parts_of(Kind::gpu)) {
    EXPECT_TRUE(card.spec != nullptr && card.watts && card.slots && card.length_mm && card.cooler && card.plugs_8pin &&
                card.plugs_16pin)
        << card.name;
  }
}

TEST(Catalog, EveryCpuHasItsSpecsAndACompatibleBoardAndCooler) {
  for (const Part& cpu : parts_of(Kind::cpu)) {
    SCOPED_TRACE(cpu.name);
    const auto takes_cpu = [&](const Part& board) {
      return board.socket == cpu.socket && (!cpu.ram_type || board.ram_type == cpu.ram_type);
    };
    const auto cools_cpu = [&](const Part& cooler) { return std::ranges::count(cooler.sockets, cpu.socket) > 0; };
    EXPECT_TRUE(cpu.watts && cpu.cores && cpu.lanes);
    EXPECT_TRUE(catalog_has(Kind::motherboard, takes_cpu));
    EXPECT_TRUE(catalog_has(Kind::cooler, cools_cpu));
  }
}

TEST(Catalog, EveryBoardHasACompatibleCpuAndCase) {
  for (const Part& board : parts_of(Kind::motherboard)) {
    SCOPED_TRACE(board.name);
    const auto fits_board = [&](const Part& cpu) { return cpu.socket == board.socket; };
    const auto takes_board = [&](const Part& box) {
      return std::ranges::count(box.form_factors, board.form_factor) > 0;
    };
    EXPECT_TRUE(catalog_has(Kind::cpu, fits_board));
    EXPECT_TRUE(catalog_has(Kind::computer_case, takes_board));
  }
}

/// The peak that follows from a GPU's SM count and clock. Before Volta, every precision runs at the fp32 rate.
double derived_tflops(const GpuSpec& gpu, const std::string& precision, const Json& per_clock) {
  if (gpu.compute_capability < 7) return gpu.tflops.at("fp32");
  const auto flop_per_clock = per_clock[fmt::format("{:.1f}", gpu.compute_capability)][precision].get<double>();
  const double tflops = gpu.sms.value() * gpu.boost_mhz * flop_per_clock / 1e6;
  const bool is_halved = gpu.half_rate_accumulate && precision != "int8" && precision != "fp4";
  return is_halved ? tflops / 2 : tflops;
}

TEST(Catalog, EstimatedRatesFollowFromSmCountAndClock) {
  const Json per_clock = reports::load_data_file("gpus.json")["flop_per_sm_clock"];
  for (const GpuSpec& gpu : reports::gpu_specs()) {
    for (const char* always : {"fp32", "fp16"}) EXPECT_GT(gpu.tflops.at(always), 0) << gpu.name;
    EXPECT_EQ(gpu.tflops.contains("bf16"), gpu.compute_capability >= 8) << gpu.name;
    EXPECT_EQ(gpu.tflops.contains("fp8"), gpu.compute_capability >= 8.9) << gpu.name;
    for (const std::string& precision : gpu.estimated) {
      const double export_cut = gpu.name.starts_with("GeForce RTX 5090 D") ? 2375.0 / 3352 : 1;
      const double expected = derived_tflops(gpu, precision, per_clock) * export_cut;
      EXPECT_NEAR(gpu.tflops.at(precision), expected, export_cut < 1 ? 0.2 : 0.051) << gpu.name << " " << precision;
    }
  }
}

TEST(Catalog, HoppersTensorPeaksFollowFromTheClockThatIsGivenForThem) {
  int cards = 0;
  for (const GpuSpec& gpu : reports::gpu_specs()) {
    // The H20's tensor cores run at a quarter of the rate.
    if (gpu.compute_capability != 9 || gpu.name == "H20") continue;
    EXPECT_NEAR(gpu.tflops.at("bf16"), gpu.sms.value() * 4096.0 * gpu.peak_mhz("bf16") / 1e6, 0.6) << gpu.name;
    EXPECT_EQ(gpu.peak_mhz("fp32"), gpu.boost_mhz);
    ++cards;
  }
  EXPECT_GE(cards, 5);
}

TEST(Catalog, FollowsTheDriverWherePublishedSpecsDiffer) {
  EXPECT_EQ(reports::require_gpu("A10G", "test").tdp_w, 300);
  EXPECT_EQ(reports::require_gpu("A100 80GB PCIe", "test").l2_mb, 40);
  EXPECT_EQ(reports::require_gpu("H200", "test").l2_mb, 60);
}

TEST(Catalog, CloudOffersAndRegionsAreSourced) {
  for (const CloudOffer& offer : catalog().offers) {
    EXPECT_EQ(reports::require_gpu(offer.gpu, "offer").name, offer.gpu);
    EXPECT_THAT(offer.date.value_or(""), MatchesRegex(kDate));
    EXPECT_NE(offer.source, "");
  }
  const Json file = reports::load_data_file("regions.json");
  for (const Json& row : file["regions"]) {
    EXPECT_GT(row["usd_per_kwh"], 0);
    EXPECT_THAT(row["source"].get<std::string>(), testing::HasSubstr("2026"));
    EXPECT_GT(parse_circuit(row["circuit"].get<std::string>(), "region").continuous_w(), 1000);
  }
}

TEST(PartLookup, AChipBeatsPartnerCardsAndAVagueNameIsNoMatch) {
  const auto found = [](Kind kind, const char* name) {
    return catalog().find(kind, name, "test").part.value_or(Part{});
  };
  EXPECT_EQ(found(Kind::gpu, "3090").name, "GeForce RTX 3090");
  EXPECT_EQ(found(Kind::gpu, "gigabyte 3090 turbo").cooler, Cooler::blower);
  EXPECT_EQ(found(Kind::cpu, "AMD Ryzen 9 7950X 4.5 GHz 16-Core Processor").name, "AMD Ryzen 9 7950X");
  const Part unlisted = found(Kind::gpu, "MSI GeForce RTX 4090 Typhoon 24G");
  EXPECT_EQ(unlisted.chip, "GeForce RTX 4090");
  EXPECT_FALSE(unlisted.length_mm) << "it is not the reference card";
  for (const char* other_model : {"RTX 4090 Laptop GPU", "MSI RTX 4090 Ti", "RTX 3060 8GB"})
    EXPECT_EQ(found(Kind::gpu, other_model).name, "") << other_model;
  EXPECT_EQ(found(Kind::gpu, "RTX 4090 48GB blower").gb, 48);
  EXPECT_EQ(found(Kind::cpu, "9950X").name, "AMD Ryzen 9 9950X");
  EXPECT_EQ(found(Kind::cpu, "Xeon").name, "");
  EXPECT_EQ(found(Kind::psu, "1600W").name, "");
  EXPECT_EQ(found(Kind::ram, "64GB DDR5-5600").name, "");
}

}  // namespace
