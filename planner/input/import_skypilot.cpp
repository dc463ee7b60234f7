#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "planner/catalog/catalog.h"
#include "planner/input/import.h"
#include "planner/lists/spreadsheet.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

constexpr size_t kMaxFileMib = 256;
constexpr size_t kMaxCells = 4'000'000;

/// SkyPilot's names leave out a GPU's form factor. Clouds usually rent the SXM version.
const reports::GpuSpec* chip_named(const std::string& name) {
  static const std::map<std::string, std::string> kFullNames{{"A100", "A100 SXM4 40 GB"},
                                                             {"A100-80GB", "A100 SXM4 80 GB"},
                                                             {"A100-80GB-SXM", "A100 SXM4 80 GB"},
                                                             {"H100", "H100 SXM5 80 GB"},
                                                             {"H200-SXM", "H200 SXM 141 GB"},
                                                             {"V100", "Tesla V100 SXM2 16 GB"},
                                                             {"V100-32GB", "Tesla V100 SXM2 32 GB"},
                                                             {"RTXPRO6000WS", "RTX PRO 6000 Blackwell"},
                                                             {"RTXPRO6000S", "RTX PRO 6000 Blackwell Server"}};
  const auto full_name = kFullNames.find(reports::upper(name));
  if (full_name == kFullNames.end()) return reports::identify_gpu(name);
  return reports::identify_gpu(full_name->second);
}

/// The name of the folder for a file called vms.csv, and otherwise the file's own name.
std::string provider_of(const std::string& file) {
  std::error_code ignored;
  const std::filesystem::path path =
      std::filesystem::weakly_canonical(std::filesystem::absolute(file, ignored), ignored);
  const std::filesystem::path named_after = path.stem() == "vms" ? path.parent_path().filename() : path.stem();
  std::string name = reports::lower(named_after.string());
  std::ranges::replace_if(name, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; }, '-');
  return name.substr(0, 60);
}

/// The lowest hourly price for one GPU, by the GPU's name. Counts the rows that it skips in `dropped`.
std::map<std::string, double> lowest_prices(const Sheet& sheet, std::map<std::string, int>& dropped) {
  std::map<std::string, double> prices;
  for (const SheetRow& row : sheet.rows) {
    const double count = reports::read_number(row["acceleratorcount"]).value_or(0);
    const double price = reports::read_number(row["price"]).value_or(0);
    if (count < 1) {
      ++dropped["no whole GPU"];
    } else if (price <= 0) {
      ++dropped["no on-demand price"];
    } else if (const reports::GpuSpec* spec = chip_named(row["acceleratorname"]); spec == nullptr) {
      ++dropped[fmt::format("{} is not one GPU of the catalog", reports::in_quotes(row["acceleratorname"]))];
    } else if (const auto [known, added] = prices.try_emplace(spec->name, price / count); !added) {
      known->second = std::min(known->second, price / count);
      ++dropped["the same GPU at no lower a price"];
    }
  }
  return prices;
}

}  // namespace

Import import_skypilot(const std::string& file) {
  const Sheet sheet = read_sheet(reports::read_text_file(file, kMaxFileMib), file,
                                 {"acceleratorname", "acceleratorcount", "price"}, {}, kMaxCells);
  const std::string provider = provider_of(file);
  Import result{"cloud-" + provider + ".json", {{"schema", "gpuplan-cloud/1"}}};
  const std::map<std::string, double> prices = lowest_prices(sheet, result.dropped);
  if (prices.empty())
    throw reports::InputError(
        file + ": has no priced offer of a GPU that the catalog knows. Give another provider's vms.csv.");
  std::vector<CloudOffer> offers;
  offers.reserve(prices.size());
  for (const auto& [gpu, price] : prices) {
    offers.push_back({.provider = provider,
                      .gpu = gpu,
                      .usd_per_gpu_hour = price,
                      .source = "SkyPilot catalog",
                      .unverified = true});
  }
  result.kept["cloud offer"] = static_cast<int>(offers.size());
  result.catalog["offers"] = reports::write_json(offers);
  return result;
}

}  // namespace planner
