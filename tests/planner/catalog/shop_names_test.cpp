#include <gmock/gmock.h>

#include "planner/catalog/retail.h"
#include "tests/planner/builds.h"

namespace {

using namespace planner;
using testing::Contains;
using testing::HasSubstr;

PartLookup look_up(Kind kind, const std::string& name) {
  return catalog().find(kind, name, "test", NameUse::part_in_a_list);
}
Part part_named(Kind kind, const std::string& name) { return look_up(kind, name).part.value_or(Part{}); }

TEST(ShopNames, FindTheVerifiedPartWhereThereIsOne) {
  for (const auto& [kind, name, listed] : std::vector<std::tuple<Kind, std::string, std::string>>{
           {Kind::gpu, "NVIDIA Founders Edition GeForce RTX 3090 24 GB Video Card", "RTX 3090 Founders Edition"},
           {Kind::gpu, "GIGABYTE GV-N3090TURBO-24GD", "Gigabyte RTX 3090 Turbo"},
           {Kind::gpu, "NVIDIA Tesla V100 32GB HBM2 PCIe", "Tesla V100 PCIe 32 GB"},
           {Kind::gpu, "NVIDIA H100 80GB HBM2e PCIe Gen5", "H100 PCIe 80 GB"},
           {Kind::gpu, "PNY RTX A6000 48 GB Video Card", "RTX A6000"},
           {Kind::cpu, "AMD Threadripper PRO 5975WX 3.6 GHz 32-Core Processor", "AMD Ryzen Threadripper PRO 5975WX"},
           {Kind::cpu, "AMD Ryzen 9 7950X3D 16-Core", "AMD Ryzen 9 7950X3D"},
           {Kind::motherboard, "Supermicro MBD-H12SSL-I-O ATX Server Motherboard", "Supermicro H12SSL-i"},
           {Kind::psu, "Corsair RM1000e Fully Modular Low-Noise ATX Power Supply", "Corsair RM1000e (2025)"},
           {Kind::computer_case, "Phanteks (PH-ES620PC_BK02) Enthoo Pro 2 Server Edition",
            "Phanteks Enthoo Pro 2 Server Edition"}}) {
    const Part part = part_named(kind, name);
    EXPECT_EQ(part.name, listed);
    EXPECT_FALSE(part.unverified) << name;
  }
}

TEST(ShopNames, FindEachKindInTheRetailCatalogAsUnverified) {
  const Part card = part_named(Kind::gpu, "MSI RTX 4090 Suprim X");
  EXPECT_EQ(std::tuple(card.chip, card.length_mm, card.unverified), std::tuple("GeForce RTX 4090", 336, true));
  EXPECT_EQ(part_named(Kind::cpu, "Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz").watts, 120);
  EXPECT_EQ(part_named(Kind::cpu, "EPYC 7452").lanes, 128);
  EXPECT_EQ(part_named(Kind::motherboard, "B650 Tomahawk").socket, "AM5");
  EXPECT_EQ(part_named(Kind::ram, "Corsair Vengeance 64 GB (2 x 32 GB) DDR5-6000 CL30 Memory").registered, false);
  EXPECT_EQ(part_named(Kind::storage, "WD_BLACK SN850X 4TB").medium, DriveType::ssd);
  EXPECT_EQ(part_named(Kind::psu, "EVGA 1600 P2").tier, PsuTier::platinum);
  EXPECT_EQ(part_named(Kind::cooler, "Noctua NH-D15").height_mm, 165);
  EXPECT_EQ(part_named(Kind::computer_case, "Fractal Design Terra Mini ITX").max_gpu_length_mm, 322);
}

TEST(ShopNames, TakeNoPartForItsSibling) {
  EXPECT_EQ(part_named(Kind::gpu, "MSI RTX 4070 Ti 16G SUPER Ventus").chip, "GeForce RTX 4070 Ti SUPER");
  EXPECT_EQ(part_named(Kind::ram, "Kingston Fury Beast 64GB (2x32GB) DDR5-6000").gb, 64);
  EXPECT_EQ(part_named(Kind::cpu, "i5-12600").name, "Intel Core i5-12600");
  EXPECT_THAT(part_named(Kind::psu, "Corsair RM850x 850W SHIFT").name, HasSubstr("SHIFT"));
  EXPECT_THAT(part_named(Kind::computer_case, "Fractal Design Define 7").name, testing::Not(HasSubstr("XL")));
  EXPECT_EQ(part_named(Kind::motherboard, "Asus PRIME Z690-P").ram_type, "DDR5");
  EXPECT_EQ(part_named(Kind::motherboard, "Asus PRIME Z690-P D4").ram_type, "DDR4");
  for (const auto& [kind, name] : {std::pair(Kind::motherboard, "B650"), std::pair(Kind::storage, "Samsung 990 Pro"),
                                   std::pair(Kind::psu, "Corsair 850W Gold"), std::pair(Kind::cooler, "Noctua NH-D99")})
    EXPECT_EQ(part_named(kind, name).name, "") << name;
}

TEST(ShopNames, ListTheCandidatesWhereUnsure) {
  EXPECT_THAT(look_up(Kind::gpu, "MSI RTX 4070 Ti SUPER Ventus").candidates, Contains(HasSubstr("VENTUS 3X")));
  EXPECT_THAT(look_up(Kind::cooler, "Arctic Liquid Freezer III").problem, HasSubstr("Liquid Freezer III 280"));
}

TEST(ShopNames, AFlagStillMeansTheVerifiedPartThatIsOnSale) {
  EXPECT_EQ(catalog().find(Kind::computer_case, "Corsair 4000D", "--case").part.value_or(Part{}).name,
            "Corsair 4000D Airflow");
}

TEST(RetailCatalog, EveryEntryIsAValidPartWithoutAPrice) {
  size_t entries = 0;
  for (size_t index = 0; index < kKinds; ++index) {
    const auto kind = static_cast<Kind>(index);
    for (const RetailEntry& entry : retail_entries(kind)) {
      const Part part = retail_part(kind, {&entry});
      ASSERT_TRUE(part.unverified && !part.unit_price && part.spec_source) << part.name;
      ASSERT_TRUE((kind != Kind::gpu && kind != Kind::psu) || part.watts > 0.0) << part.name;
      ++entries;
    }
  }
  EXPECT_GT(entries, 20'000);
}

}  // namespace
