#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "planner/catalog/catalog.h"
#include "planner/input/import.h"
#include "planner/input/spreadsheet.h"
#include "reports/support/files.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

/// SkyPilot's names leave out the form of a chip. Clouds rent the SXM one.
const reports::GpuSpec* chip_named(const std::string& name) {
  static const std::map<std::string, std::string> kUsual{{"A100", "A100 SXM4 40 GB"},
                                                         {"A100-80GB", "A100 SXM4 80 GB"},
                                                         {"A100-80GB-SXM", "A100 SXM4 80 GB"},
                                                         {"H100", "H100 SXM5 80 GB"},
                                                         {"H200-SXM", "H200 SXM 141 GB"},
                                                         {"V100", "Tesla V100 SXM2 16 GB"},
                                                         {"V100-32GB", "Tesla V100 SXM2 32 GB"},
                                                         {"RTXPRO6000WS", "RTX PRO 6000 Blackwell"},
                                                         {"RTXPRO6000S", "RTX PRO 6000 Blackwell Server"}};
  const auto usual = kUsual.find(reports::upper(name));
  return reports::identify_gpu(usual == kUsual.end() ? name : usual->second);
}

std::string provider_of(const std::string& file) {
  std::error_code ignored;
  const std::filesystem::path path =
      std::filesystem::weakly_canonical(std::filesystem::absolute(file, ignored), ignored);
  std::string name = reports::lower((path.stem() == "vms" ? path.parent_path().filename() : path.stem()).string());
  std::ranges::replace_if(name, [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0; }, '-');
  return name.substr(0, 60);
}

}  // namespace

Import import_skypilot(const std::string& file) {
  const Sheet sheet = read_sheet(reports::read_text_file(file, 256), file,
                                 {"acceleratorname", "acceleratorcount", "price"}, {}, 4'000'000);
  const std::string provider = provider_of(file);
  Import result{"cloud-" + provider + ".json", {{"schema", "gpuplan-cloud/1"}}};
  std::map<std::string, double> cheapest;
  for (const SheetRow& row : sheet.rows) {
    const double count = reports::read_number(row["acceleratorcount"]).value_or(0);
    const double price = reports::read_number(row["price"]).value_or(0);
    const reports::GpuSpec* spec = count >= 1 ? chip_named(row["acceleratorname"]) : nullptr;
    if (count < 1) {
      ++result.dropped["no whole GPU"];
    } else if (price <= 0) {
      ++result.dropped["no on-demand price"];
    } else if (spec == nullptr) {
      ++result.dropped[fmt::format("{} is not one GPU of the catalog", reports::in_quotes(row["acceleratorname"]))];
    } else if (const auto [known, added] = cheapest.try_emplace(spec->name, price / count); !added) {
      known->second = std::min(known->second, price / count);
      ++result.dropped["the same GPU at no lower a price"];
    }
  }
  if (cheapest.empty())
    throw reports::InputError(
        file + ": has no priced offer of a GPU that the catalog knows. Give another provider's vms.csv.");
  std::vector<CloudOffer> offers;
  offers.reserve(cheapest.size());
  for (const auto& [gpu, price] : cheapest)
    offers.push_back({provider, gpu, price, std::nullopt, "SkyPilot catalog", true});
  result.kept["cloud offer"] = static_cast<int>(offers.size());
  result.catalog["offers"] = reports::write_json(offers);
  return result;
}

}  // namespace planner
