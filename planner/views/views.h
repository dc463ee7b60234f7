#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/catalog.h"
#include "planner/search/plan.h"
#include "reports/document/document.h"

// The output of each gpuplan command, as a Document.
namespace planner {

/// The flags that a plan was made with, without their dashes. `check` applies them again to the saved plan.
using SavedFlags = std::map<std::string, std::string>;

/// The JSON takes longer to write than all else, so it can be left out.
reports::Document plan_view(const Plan& plan, const SavedFlags& flags, bool with_json = true);
/// The default text: the answer, in at most 45 lines.
reports::Document plan_screen(const Plan& plan);
/// For the web page: what the screen has, in sections, with the memory bars and the break-even curves.
reports::Document plan_page(const Plan& plan);
std::string plan_json(const Plan& plan, const SavedFlags& flags);

/// For `breakeven`, which has no build.
reports::Document break_even_view(const CostComparison& cost, const Currency& currency,
                                  const std::vector<std::string>& assumptions);

/// For `estimate`: one machine in full, or several side by side.
reports::Document estimate_view(const std::vector<MachineEstimate>& machines, const Currency& currency,
                                std::vector<std::string> assumptions);
/// The default text: the answer, in at most 45 lines.
reports::Document estimate_screen(const std::vector<MachineEstimate>& machines, const Currency& currency,
                                  const Defaults& defaults);
reports::Document estimate_page(const std::vector<MachineEstimate>& machines, const Currency& currency,
                                const Defaults& defaults);
/// The findings of all machines, the most severe first.
std::vector<reports::Finding> findings_of(const std::vector<MachineEstimate>& machines);

enum class SortOrder { name, price, speed, value, watts, size };
inline std::vector<std::string> names_of(SortOrder /*tag*/) {
  return {"name", "price", "speed", "value", "watts", "size"};
}

/// Which entries `catalog list` shows, and in which order.
struct CatalogFilter {
  std::optional<Kind> kind;
  /// Words that the name must contain.
  std::string words;
  std::optional<double> max_price;
  std::optional<double> min_gb;
  SortOrder order = SortOrder::name;
  std::optional<int> limit;
  /// The JSON has every field of every part, so it is slow to write for a large catalog.
  bool with_json = true;
};

reports::Document parts_view(const Catalog& catalog, const CatalogFilter& filter);
/// The GPU chips of every vendor, with their peak rates.
reports::Document chips_view(const CatalogFilter& filter);
reports::Document machines_view(const Currency& currency, const CatalogFilter& filter);
reports::Document offers_view(const Catalog& catalog, const CatalogFilter& filter);
reports::Document models_view(const CatalogFilter& filter);

}  // namespace planner
