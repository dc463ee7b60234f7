#include "planner/views/catalog_entry.h"

#include <algorithm>
#include <cmath>

#include "planner/hardware/machine_model.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

/// Sorts the best entry first, and entries with an unknown value last.
double sort_key(const CatalogEntry& entry, SortOrder order) {
  switch (order) {
    case SortOrder::price:
      return entry.price.value_or(INFINITY);
    case SortOrder::speed:
      return -entry.speed.value_or(-1);
    case SortOrder::value:
      return entry.price_per_speed().value_or(INFINITY);
    case SortOrder::watts:
      return entry.watts.value_or(INFINITY);
    case SortOrder::size:
      return -entry.gb.value_or(-1);
    case SortOrder::name:
      break;
  }
  return 0;
}

/// An entry whose price or size is unknown fails a filter on it.
bool passes_filter(const CatalogEntry& entry, const CatalogFilter& filter, const std::vector<std::string>& words) {
  const bool too_expensive = filter.max_price && entry.price.value_or(INFINITY) > *filter.max_price;
  const bool too_small = entry.gb < filter.min_gb;
  if (too_expensive || too_small) return false;
  const std::string name = lower(entry.name);
  return std::ranges::all_of(words, [&](const std::string& word) { return name.find(word) != std::string::npos; });
}

}  // namespace

bool is_of_other_vendor(const Part& part) { return part.spec != nullptr && part.spec->vendor != GpuVendor::nvidia; }

std::optional<double> speed_of(const Part& part) {
  if (part.kind != Kind::gpu || is_of_other_vendor(part)) return std::nullopt;
  const auto speed = images_per_second(part);
  if (!speed) return std::nullopt;
  return std::round(*speed);
}

void filter_and_sort(std::vector<CatalogEntry>& entries, const CatalogFilter& filter) {
  const std::vector<std::string> words = split(lower(filter.words), ' ');
  std::erase_if(entries, [&](const CatalogEntry& entry) { return !passes_filter(entry, filter, words); });
  std::ranges::stable_sort(entries, {}, [&](const CatalogEntry& entry) {
    return std::tuple(sort_key(entry, filter.order), std::string_view(entry.name), entry.index);
  });
  if (filter.limit) entries.resize(std::min(entries.size(), static_cast<size_t>(*filter.limit)));
}

std::string number_cell(const std::optional<double>& value, int decimals) {
  return value ? format_short(*value, decimals) : "";
}

void add_listing(Table table, const std::string& legend, Document& document) {
  if (table.rows.empty()) {
    document.add(Paragraph{"Nothing matches. Loosen the filters."});
    return;
  }
  document.add(std::move(table));
  document.add(Paragraph{legend});
}

}  // namespace planner
