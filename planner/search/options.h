#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "planner/catalog/catalog.h"
#include "planner/search/goal.h"
#include "planner/search/search.h"

namespace planner {

/// What the user wants built.
struct Requirements {
  Objective objective = Objective::value;
  int gpus = 1;
  /// If this is more than `gpus`, the search chooses the best number from `gpus` up to this.
  int max_gpus = 0;
  /// Cards to be bought later. The build leaves slots, lanes and power for them.
  int later_gpus = 0;
  /// Allows any card with this chip. To require one specific card, put it in `fixed`.
  const reports::GpuSpec* chip = nullptr;
  bool allow_used = false;
  std::optional<double> ssd_gb;
  std::optional<double> bulk_gb;
  /// In an upgrade, the search adds this to the price of each replacement. A large amount makes it replace few parts.
  double replacement_penalty = 0;
  /// Pinned parts, parts already owned, and extras.
  std::vector<Part> fixed;
};

/// Builds the search space for the requirements, and owns the parts in it that are not from the catalog.
/// The catalog must outlive it.
class CatalogOptions {
 public:
  CatalogOptions(Requirements requirements, const Catalog& catalog);
  CatalogOptions(const CatalogOptions&) = delete;
  CatalogOptions& operator=(const CatalogOptions&) = delete;

  SearchSpace space;

 private:
  std::vector<Item> fixed_items(Kind kind) const;
  std::vector<const Part*> on_sale(Kind kind) const;
  std::vector<const Part*> cards_on_sale();
  std::optional<Item> cheapest_drives(DriveType medium, double gb) const;
  void add_cards(int gpus);
  void add_ram();
  void add_storage(int gpus);
  void add_cases(int gpus);
  void add_psus();
  /// Adds an option that is valid only when `gpus` cards are installed now.
  void add_for_card_count(int gpus, Kind kind, Option option);

  Requirements requirements_;
  const Catalog& catalog_;
  /// Stand-ins for chips that have no priced card in the catalog.
  std::deque<Part> reference_cards_;
};

}  // namespace planner
