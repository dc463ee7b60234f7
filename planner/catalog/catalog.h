#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/money.h"
#include "planner/catalog/part.h"

namespace planner {

/// Who rents out a GPU. A marketplace offers other people's machines, with no service guarantee.
enum class Market { large_cloud, gpu_cloud, marketplace, colab, colab_free };
inline std::vector<std::string> names_of(Market /*tag*/) {
  return {"large-cloud", "gpu-cloud", "marketplace", "colab", "colab-free"};
}

struct CloudOffer {
  std::string provider;
  /// A name in data/gpus.json.
  std::string gpu;
  double usd_per_gpu_hour = 0;
  std::optional<std::string> date;
  std::string source;
  bool unverified = false;
  Market market = Market::gpu_cloud;
  /// A spot instance can be interrupted at any time.
  bool spot = false;
  /// The GPU counts that are offered at this price.
  std::vector<int> gpus{1, 2, 4, 8};
  /// Colab's compute units.
  std::optional<double> units_per_hour;
};

void fields(auto& field, CloudOffer& offer) {
  field.required("provider", offer.provider);
  field.required("gpu", offer.gpu);
  field.required("usd_per_gpu_hour", offer.usd_per_gpu_hour);
  field("date", offer.date);
  field("source", offer.source);
  field("unverified", offer.unverified);
  field("market", offer.market);
  field("spot", offer.spot);
  field("gpus", offer.gpus);
  field.if_known("units_per_hour", offer.units_per_hour);
}

struct PartLookup {
  std::optional<Part> part;
  /// The name matched only approximately, so the user should be shown which part was picked.
  bool approximate = false;
  /// If no part was found: an error message that lists similar names.
  std::string problem;
  /// Retail products that the name is like, if it is surely none of them.
  std::vector<std::string> candidates;
};

/// What a name that is not exact is taken for. "Corsair 4000D" is a retail case, and a part of a verified case's name.
enum class NameUse { part_to_buy, part_in_a_list };

struct Catalog {
  /// The currency of every `unit_price`.
  const Currency* currency = &us_dollar();
  std::vector<Part> parts;
  std::vector<CloudOffer> offers;

  /// Prefers a GPU chip's own name to partner cards, then verified parts, imported ones and the retail catalog.
  /// `origin` starts any message.
  PartLookup find(Kind kind, const std::string& name, const std::string& origin,
                  NameUse use = NameUse::part_to_buy) const;

  /// By a whole name, and not in the retail catalog, which takes longer to ask.
  std::optional<Part> find_exactly(Kind kind, const std::string& name) const;

  /// A partner card that the catalog lacks, but whose name holds a known chip.
  std::optional<Part> unlisted_card(const std::string& name) const;

  /// The chip's reference card. Its price is the lowest for a new card, else for a used one, else the launch price.
  Part card_of_chip(const reports::GpuSpec& spec) const;
};

/// Where `catalog import` writes: $GPUPLAN_CATALOG_DIR, else gpuplan/catalog in the user's data folder.
std::filesystem::path user_catalog_folder();

/// Only the parts and offers that are compiled in.
Catalog built_in_catalog(const Currency& currency);

/// The built-in catalog and the user's. Throws InputError.
Catalog load_catalog(const Currency& currency);

}  // namespace planner
